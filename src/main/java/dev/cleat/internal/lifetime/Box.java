package dev.cleat.internal.lifetime;

import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.bridge.Status;
import org.jspecify.annotations.Nullable;

/**
 * One side of a copy, as a {@code cleat_box}.
 *
 * @param region from the first row on, with room for all the others
 * @param shape null for a plain buffer, which takes the shape of the other side
 */
public record Box(Region region, @Nullable Shape shape) {
  /**
   * Planes of rows.
   *
   * @param rowBytes the bytes in a row
   * @param rows the rows in a plane
   * @param planes the planes
   * @param rowPitch the bytes from the start of one row to the next
   * @param planePitch the same for planes
   */
  public record Shape(long rowBytes, long rows, long planes, long rowPitch, long planePitch) {}

  /** All of a buffer. */
  public static Box plain(Region region) {
    return new Box(region, null);
  }

  /** Throws unless the rows lie apart, and within the region. */
  public static Box checked(Region region, Shape shape) {
    Box box = new Box(region, shape);
    Status.check(Bridge.cleat_jni_box_size(box.words()));
    return box;
  }

  /** The bytes in its rows. */
  public long size() {
    return shape == null ? region.size() : shape.rowBytes() * shape.rows() * shape.planes();
  }

  /** The part that a copy of so many bytes fills. Refuses a copy that does not fit. */
  public Box fittedTo(long source) {
    Region.checkFits(source, size());
    if (shape == null) {
      return plain(region.slice(0, source));
    }
    if (source != size()) {
      throw new IllegalArgumentException(
          "The source has "
              + source
              + " bytes, and the target "
              + size()
              + ". A copy fills all of an array, a region or rows.");
    }
    return this;
  }

  /** The texels of an array's box that start at one texel, and have an extent. */
  public Box part(int texelSize, long[] start, long[] extent) {
    long[] words = words();
    Status.check(Bridge.cleat_jni_array_region(words, texelSize, start, extent));
    return new Box(
        region.slice(words[1] - region.offset(), words[2]),
        new Shape(words[4], words[5], words[6], words[7], words[8]));
  }

  /** The words of the struct. The caller keeps the handle reachable. */
  public long[] words() {
    long size = region.size();
    Shape rows = shape == null ? new Shape(size, 1, 1, size, size) : shape;
    return new long[] {
      region.handle().unfenced(),
      region.offset(),
      size,
      region.flags(),
      rows.rowBytes(),
      rows.rows(),
      rows.planes(),
      rows.rowPitch(),
      rows.planePitch(),
      shape == null ? 0 : 1
    };
  }
}
