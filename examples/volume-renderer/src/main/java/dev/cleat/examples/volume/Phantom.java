package dev.cleat.examples.volume;

import com.google.common.io.ByteSource;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A made-up scan: a spine with ribs, and beside it an artery that wears a stent. */
public final class Phantom {
  /** The extent of {@link #voxels}. */
  public static final VolumeSize SIZE = new VolumeSize(96, 96, 160);

  private static final int BONE = 210;
  private static final int BLOOD = 340;
  private static final int METAL = 1700;

  private Phantom() {}

  /** Generates the volume, in the form in which a file would hold it. */
  public static ByteSource voxels() {
    ByteBuffer data = ByteBuffer.allocate((int) SIZE.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    for (int z = 0; z < SIZE.z(); z++) {
      for (int y = 0; y < SIZE.y(); y++) {
        for (int x = 0; x < SIZE.x(); x++) {
          data.putShort((short) Math.max(skeleton(x, y, z), artery(x, y, z)));
        }
      }
    }
    return ByteSource.wrap(data.array());
  }

  private static double skeleton(int x, int y, int z) {
    double level = z % 20 - 9.5;
    double vertebra =
        Math.max(length(x - 48, y - 70) - 9 - level * level / 24, Math.abs(level) - 8);
    double rib = length(length(x - 48, (y - 48) * 1.5) - 40, level + (70 - y) / 8.0 - 3) - 3.5;
    return BONE * inside(z > 80 && y > 30 ? Math.min(vertebra, rib) : vertebra);
  }

  private static double artery(int x, int y, int z) {
    double across = x - 42 - 12 * Math.sin(z / 30.0);
    double deep = y - 40;
    double wall = length(across, deep) - 9;
    double blood = BLOOD * inside(wall);
    if (Math.abs(wall) > 2 || z < 36 || z >= 120) {
      return blood;
    }
    double zigzag = z % 12 - 5.5 - 3.5 * Math.sin(6 * Math.atan2(deep, across));
    return Math.max(blood, METAL * inside(length(wall, zigzag / 2) - 0.5));
  }

  private static double length(double a, double b) {
    return Math.sqrt(a * a + b * b);
  }

  /** Goes smoothly from 1 to 0 as a signed distance passes through a surface. */
  private static double inside(double distance) {
    return Math.max(0, Math.min(1, 0.5 - distance / 3));
  }
}
