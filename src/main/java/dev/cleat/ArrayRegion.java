package dev.cleat;

import dev.cleat.internal.lifetime.Box;

/** A box of an array's texels. It is a view from {@link CudaArray#region}, and needs no closing. */
public final class ArrayRegion implements CudaMemory {
  private final Box box;
  private final Dim3 extent;

  ArrayRegion(Box box, Dim3 extent) {
    this.box = box;
    this.extent = extent;
  }

  @Override
  public long size() {
    return box.size();
  }

  /** {@return the texels along each axis} */
  public Dim3 extent() {
    return extent;
  }

  @Override
  public String toString() {
    return "ArrayRegion of " + extent + " texels";
  }

  Box box() {
    return box;
  }
}
