package dev.cleat;

/** How a kernel indexes a {@link CudaArray}. An axis that a layout lacks has an extent of 1. */
public enum ArrayLayout {
  // In the order of cleat/c/array.h.

  /** For {@code tex1D} and {@code surf1Dwrite}. */
  ONE_D,
  /** For {@code tex2D} and {@code surf2Dwrite}. */
  TWO_D,
  /** For {@code tex3D} and {@code surf3Dwrite}. */
  THREE_D,
  /** For {@code tex1DLayered}. The extent is (width, 1, layers). */
  LAYERED_1D,
  /** For {@code tex2DLayered}. The extent is (width, height, layers). */
  LAYERED_2D;

  /** The one with the fewest axes. */
  static ArrayLayout of(Dim3 extent) {
    if (extent.z() != 1) {
      return THREE_D;
    }
    return extent.y() == 1 ? ONE_D : TWO_D;
  }
}
