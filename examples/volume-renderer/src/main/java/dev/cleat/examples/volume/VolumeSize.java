package dev.cleat.examples.volume;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The extent, in voxels, of a volume of 16-bit values that is stored with x running fastest. */
public record VolumeSize(int x, int y, int z) {
  // With six digits a side, the length in bytes cannot overflow.
  private static final Pattern TEXT = Pattern.compile("(\\d{1,6})x(\\d{1,6})x(\\d{1,6})");

  /** Refuses a flat volume. How long a side may be is for the device to say. */
  public VolumeSize {
    checkArgument(
        Math.min(x, Math.min(y, z)) >= 2,
        "each side of a volume must be at least 2 voxels, not %sx%sx%s",
        x,
        y,
        z);
  }

  /** Reads a size such as {@code 128x128x256}. */
  public static VolumeSize parse(String text) {
    Matcher sides = TEXT.matcher(text);
    checkArgument(sides.matches(), "a size looks like 128x128x256, not \"%s\"", text);
    return new VolumeSize(
        Integer.parseInt(sides.group(1)),
        Integer.parseInt(sides.group(2)),
        Integer.parseInt(sides.group(3)));
  }

  /** The length of the volume's data. */
  public long bytes() {
    return (long) x * y * z * Short.BYTES;
  }

  @Override
  public String toString() {
    return x + "x" + y + "x" + z;
  }
}
