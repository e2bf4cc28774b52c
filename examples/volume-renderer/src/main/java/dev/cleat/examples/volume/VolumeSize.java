package dev.cleat.examples.volume;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The extent, in voxels, of a volume of 16-bit values that is stored with x running fastest. */
public record VolumeSize(int x, int y, int z) {
  private static final int LONGEST_SIDE = 4096;
  private static final Pattern TEXT = Pattern.compile("(\\d{1,9})x(\\d{1,9})x(\\d{1,9})");

  /** Refuses sides that the kernels cannot interpolate or index. */
  public VolumeSize {
    checkArgument(
        Math.min(x, Math.min(y, z)) >= 2 && Math.max(x, Math.max(y, z)) <= LONGEST_SIDE,
        "each side of a volume must be from 2 to %s voxels, not %sx%sx%s",
        LONGEST_SIDE,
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
