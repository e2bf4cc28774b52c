package dev.cleat.bench;

import static com.google.common.base.Verify.verify;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * A range of random floats to copy. Each starts at a new place in one shared array, so that what an
 * earlier copy left behind never passes for the result.
 */
record Sample(int offset, int length) {
  private static final int LONGEST = Main.REHEARSAL ? 1 << 21 : 1 << 28;
  private static final int BLOCK = 1 << 20;
  private static final AtomicInteger TAKEN = new AtomicInteger();

  static final float[] SOURCE = Noise.of(LONGEST + BLOCK);
  static final float[] TARGET = new float[LONGEST];

  /** A class of its own, since other threads cannot run this one's code while it is initialised. */
  private static final class Noise {
    static float[] of(int length) {
      float[] floats = new float[length];
      IntStream.range(0, length / BLOCK).parallel().forEach(block -> fill(floats, block));
      return floats;
    }

    private static void fill(float[] floats, int block) {
      SplittableRandom random = new SplittableRandom(block);
      for (int i = 0; i < BLOCK; i++) {
        floats[block * BLOCK + i] = random.nextFloat();
      }
    }
  }

  static Sample of(long size) {
    return new Sample(TAKEN.addAndGet(16) % BLOCK, (int) Math.min(size / Float.BYTES, LONGEST));
  }

  long size() {
    return (long) length * Float.BYTES;
  }

  void upload(Side side) {
    side.upload(SOURCE, offset, length, 0);
  }

  void download(Side side) {
    side.download(0, TARGET, length);
  }

  /** Checks that the sample has arrived in {@link #TARGET}. */
  void check() {
    verify(
        Arrays.equals(SOURCE, offset, offset + length, TARGET, 0, length),
        "A copy of %s bytes came back wrong.",
        size());
  }
}
