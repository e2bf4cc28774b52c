package dev.cleat.stress;

import dev.cleat.CudaArray;
import dev.cleat.CudaMemory;
import dev.cleat.Dim3;
import java.util.BitSet;

/** Rows of a buffer or a region of an array, and where their bytes lie in the cell's model. */
final class Patch {
  /** What the two sides of a strided copy have in common. */
  record Shape(int rowBytes, int rows, int planes) {
    /** Planes at an odd pitch take a driver call each. */
    private static final int MOST_PLANES = 80;

    private static final int MOST_ROWS = 2048;

    /** Any shape that fits in both cells. They are not empty, and their texels are of one size. */
    static Shape within(Step step, Cell first, Cell second) {
      int texel = Math.max(texelSize(first), texelSize(second));
      int texels = Math.min(first.size(), second.size()) / texel;
      Dim3 one = limit(first);
      Dim3 other = limit(second);
      int x = count(step, texels, one.x(), other.x());
      int y = count(step, texels / x, one.y(), other.y());
      int z = count(step, texels / x / y, one.z(), other.z());
      return new Shape(x * texel, y, z);
    }

    private static Dim3 limit(Cell cell) {
      return cell.isArray() ? cell.array().extent() : Dim3.of(cell.size(), MOST_ROWS, MOST_PLANES);
    }

    private static int count(Step step, int room, int limit, int otherLimit) {
      return 1 + step.length(Math.min(room, Math.min(limit, otherLimit)) - 1);
    }

    int size() {
      return rowBytes * rows * planes;
    }
  }

  private final Cell cell;
  private final Shape shape;
  private final int start;
  private final int rowPitch;
  private final int planePitch;

  Patch(Cell cell, Shape shape, int start, int rowPitch, int planePitch) {
    this.cell = cell;
    this.shape = shape;
    this.start = start;
    this.rowPitch = rowPitch;
    this.planePitch = planePitch;
  }

  /** A buffer's texels count as bytes. */
  static int texelSize(Cell cell) {
    return cell.isArray() ? cell.array().format().size() : 1;
  }

  static Patch anywhere(Step step, Cell cell, Shape shape) {
    return cell.isArray() ? inArray(step, cell, shape) : inBuffer(step, cell, shape);
  }

  /** At the first texel of an array. */
  static Patch atOrigin(Cell cell, Shape shape) {
    Dim3 extent = cell.array().extent();
    int rowPitch = extent.x() * texelSize(cell);
    return new Patch(cell, shape, 0, rowPitch, rowPitch * extent.y());
  }

  private static Patch inArray(Step step, Cell cell, Shape shape) {
    Dim3 extent = cell.array().extent();
    int texel = texelSize(cell);
    int x = step.random.nextInt(extent.x() - shape.rowBytes() / texel + 1);
    int y = step.random.nextInt(extent.y() - shape.rows() + 1);
    int z = step.random.nextInt(extent.z() - shape.planes() + 1);
    int rowPitch = extent.x() * texel;
    int planePitch = rowPitch * extent.y();
    return new Patch(cell, shape, z * planePitch + y * rowPitch + x * texel, rowPitch, planePitch);
  }

  private static Patch inBuffer(Step step, Cell cell, Shape shape) {
    int planeRoom = cell.size() / shape.planes();
    int rowPitch = shape.rowBytes() + gap(step, planeRoom / shape.rows() - shape.rowBytes());
    int planePitch = rowPitch * shape.rows() + gap(step, planeRoom - rowPitch * shape.rows());
    int reach =
        (shape.planes() - 1) * planePitch + (shape.rows() - 1) * rowPitch + shape.rowBytes();
    return new Patch(cell, shape, step.offset(cell, reach), rowPitch, planePitch);
  }

  private static int gap(Step step, int most) {
    return step.oneIn(3) ? 0 : step.upTo(most);
  }

  /** Without gaps, it is sometimes a slice or a whole array, which a copy treats differently. */
  CudaMemory view(Step step) {
    boolean packed = rowPitch == shape.rowBytes() && planePitch == rowPitch * shape.rows();
    if (!cell.isArray()) {
      return packed && step.oneIn(2)
          ? cell.slice(start, shape.size())
          : cell.buffer()
              .rows(start, shape.rowBytes(), shape.rows(), rowPitch)
              .planes(shape.planes(), planePitch);
    }
    CudaArray array = cell.array();
    int texel = texelSize(cell);
    return shape.size() == cell.size() && step.oneIn(2)
        ? array
        : array.region(
            start % rowPitch / texel,
            start % planePitch / rowPitch,
            start / planePitch,
            Dim3.of(shape.rowBytes() / texel, shape.rows(), shape.planes()));
  }

  boolean overlaps(Patch other) {
    return cell.equals(other.cell) && offsets().intersects(other.offsets());
  }

  /** The model's bytes, without the gaps. */
  byte[] read() {
    byte[] packed = new byte[shape.size()];
    for (int row = 0; row < shape.rows() * shape.planes(); row++) {
      System.arraycopy(cell.model, startOf(row), packed, row * shape.rowBytes(), shape.rowBytes());
    }
    return packed;
  }

  /** Changes the model alone. */
  void write(byte[] packed) {
    for (int row = 0; row < shape.rows() * shape.planes(); row++) {
      System.arraycopy(packed, row * shape.rowBytes(), cell.model, startOf(row), shape.rowBytes());
    }
  }

  private BitSet offsets() {
    BitSet offsets = new BitSet();
    for (int row = 0; row < shape.rows() * shape.planes(); row++) {
      offsets.set(startOf(row), startOf(row) + shape.rowBytes());
    }
    return offsets;
  }

  private int startOf(int row) {
    return start + row / shape.rows() * planePitch + row % shape.rows() * rowPitch;
  }
}
