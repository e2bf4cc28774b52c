package dev.cleat.bench;

import java.util.SplittableRandom;

/**
 * Mixed sizes with random lifetimes, the same for every side. Each step replaces a random one of
 * the live buffers by one whose size is log-uniform from 256 B to 64 MiB.
 */
final class Churn {
  static final int SLOTS = Main.REHEARSAL ? 16 : 256;
  static final int STEPS = 1 << 16;
  private static final int[] SLOT = new SplittableRandom(1).ints(STEPS, 0, SLOTS).toArray();
  private static final long[] SIZE =
      new SplittableRandom(2).doubles(STEPS, 8, 26).mapToLong(x -> (long) Math.pow(2, x)).toArray();

  private int step;

  void run(Side side, int steps) {
    for (int i = 0; i < steps; i++, step = (step + 1) % STEPS) {
      side.free(SLOT[step]);
      side.allocate(SLOT[step], SIZE[step]);
    }
  }
}
