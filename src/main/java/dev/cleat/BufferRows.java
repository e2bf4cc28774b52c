package dev.cleat;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.cleat.internal.lifetime.Box;
import dev.cleat.internal.lifetime.Region;
import java.util.Objects;

/**
 * Rows in a buffer, with gaps between them, such as a crop of an image. It is a view from {@link
 * CudaBuffer#rows}, and needs no closing. A copy takes the rows in order, and leaves the gaps
 * alone.
 */
public final class BufferRows implements CudaMemory {
  private final Box.Shape shape;
  private final Box box;

  private BufferRows(Region rest, Box.Shape shape) {
    this.shape = shape;
    this.box = Box.checked(rest, shape);
  }

  static BufferRows of(Region view, long offset, long rowBytes, long count, long pitch) {
    Objects.checkFromToIndex(offset, view.size(), view.size());
    return new BufferRows(
        view.slice(offset, view.size() - offset), new Box.Shape(rowBytes, count, 1, pitch, 0));
  }

  @Override
  public long size() {
    return box.size();
  }

  /**
   * Returns {@code count} planes of these rows, each {@code pitch} bytes after the one before.
   *
   * @throws IllegalArgumentException if they would overlap, or these are planes already
   * @throws IndexOutOfBoundsException if they are not all inside the buffer
   */
  public BufferRows planes(long count, long pitch) {
    checkArgument(shape.planes() == 1, "These rows have planes already.");
    return new BufferRows(
        box.region(),
        new Box.Shape(shape.rowBytes(), shape.rows(), count, shape.rowPitch(), pitch));
  }

  /**
   * Returns the rows as an image that a kernel samples with {@code tex2D}.
   *
   * @throws IllegalArgumentException unless they are one plane of device or managed memory that
   *     starts at a multiple of 512 bytes, with a pitch that is a multiple of 32
   */
  public Texture texture(TexelFormat format, Sampler sampler) {
    checkArgument(
        shape.planes() == 1 && shape.rowPitch() > 0,
        "A texture of rows has one plane, and a pitch.");
    long extent = size() == 0 ? 0 : (shape.rows() - 1) * shape.rowPitch() + shape.rowBytes();
    return new Texture(box.region().slice(0, extent), sampler, requireNonNull(format), shape);
  }

  @Override
  public String toString() {
    return "BufferRows of "
        + shape.rowBytes()
        + " bytes x "
        + shape.rows()
        + " x "
        + shape.planes();
  }

  Box box() {
    return box;
  }
}
