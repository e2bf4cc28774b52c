package dev.cleat;

import dev.cleat.internal.bridge.Bridge;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a kernel reads a {@link Texture}. It is immutable, and starts with unnormalised coordinates
 * and clamped edges. The centre of the first texel is then at 0.5.
 */
public final class Sampler {
  private static final List<AddressMode> CLAMPED =
      List.of(AddressMode.CLAMP, AddressMode.CLAMP, AddressMode.CLAMP);
  private static final List<Double> BLACK = List.of(0.0, 0.0, 0.0, 0.0);
  private static final Sampler NEAREST = new Sampler(0, CLAMPED, BLACK);
  private static final Sampler LINEAR = new Sampler(Bridge.CLEAT_SAMPLER_LINEAR, CLAMPED, BLACK);

  private final int flags;
  private final List<AddressMode> modes;
  private final List<Double> border;

  private Sampler(int flags, List<AddressMode> modes, List<Double> border) {
    this.flags = flags;
    this.modes = modes;
    this.border = border;
  }

  /** {@return a sampler that takes the texel in which a point lies} */
  public static Sampler nearest() {
    return NEAREST;
  }

  /**
   * Returns a sampler that blends the texels around a point, in steps of 1/256. The texels must be
   * floats, or be read as {@link #normalizedValues}.
   */
  public static Sampler linear() {
    return LINEAR;
  }

  /** {@return this sampler, with coordinates that run from 0 to 1} */
  public Sampler normalizedCoordinates() {
    return new Sampler(flags | Bridge.CLEAT_SAMPLER_NORMALIZED_COORDINATES, modes, border);
  }

  /**
   * Returns this sampler, reading integers of 8 or 16 bits as floats from 0 to 1, or if they are
   * signed from -1 to 1.
   */
  public Sampler normalizedValues() {
    return new Sampler(flags | Bridge.CLEAT_SAMPLER_NORMALIZED_VALUES, modes, border);
  }

  /** {@return this sampler, with one address mode for every axis} */
  public Sampler withAddressMode(AddressMode all) {
    return withAddressMode(all, all, all);
  }

  /** {@return this sampler, with an address mode for each axis} */
  public Sampler withAddressMode(AddressMode x, AddressMode y, AddressMode z) {
    return new Sampler(flags, List.of(x, y, z), border);
  }

  /**
   * Returns this sampler with the values that the kernel reads past a border. They must be values
   * that a texel can give. Unless an axis has {@link AddressMode#BORDER}, all three get it.
   */
  public Sampler withBorderColor(double red, double green, double blue, double alpha) {
    Sampler bordered =
        modes.contains(AddressMode.BORDER) ? this : withAddressMode(AddressMode.BORDER);
    return new Sampler(flags, bordered.modes, List.of(red, green, blue, alpha));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Sampler sampler
        && flags == sampler.flags
        && modes.equals(sampler.modes)
        && border.equals(sampler.border);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(words());
  }

  @Override
  public String toString() {
    return "Sampler["
        + ((flags & Bridge.CLEAT_SAMPLER_LINEAR) == 0 ? "nearest" : "linear")
        + ((flags & Bridge.CLEAT_SAMPLER_NORMALIZED_COORDINATES) == 0
            ? ""
            : ", normalised coordinates")
        + ((flags & Bridge.CLEAT_SAMPLER_NORMALIZED_VALUES) == 0 ? "" : ", normalised values")
        + ", "
        + modes
        + (modes.contains(AddressMode.BORDER) ? ", " + border : "")
        + "]";
  }

  /** The words of a {@code cleat_sampler}. */
  @SuppressWarnings("EnumOrdinal")
  long[] words() {
    return new long[] {
      flags | (long) modes.get(0).ordinal() << 32,
      modes.get(1).ordinal() | (long) modes.get(2).ordinal() << 32,
      Double.doubleToLongBits(border.get(0)),
      Double.doubleToLongBits(border.get(1)),
      Double.doubleToLongBits(border.get(2)),
      Double.doubleToLongBits(border.get(3))
    };
  }
}
