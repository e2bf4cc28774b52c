package dev.cleat.bench;

import static com.google.common.base.Verify.verify;

import java.util.Arrays;
import java.util.SplittableRandom;

/** Each operation is an allocation and a release. */
record Allocations(Side side, Runnable work) implements Workload {
  static final int BATCH = 100;

  static Allocations device(Side side) {
    return new Allocations(side, () -> side.allocateAndFree(BATCH));
  }

  static Allocations mixed(Side side) {
    Churn churn = new Churn();
    // This lets the pool grow to its working size.
    churn.run(side, Main.REHEARSAL ? 0 : Churn.STEPS / 4);
    return new Allocations(side, () -> churn.run(side, BATCH));
  }

  static Allocations pinned(Side side) {
    return new Allocations(side, side::allocatePinnedAndFree);
  }

  @Override
  public void run() {
    work.run();
  }

  /** Buffers that are handed out after all that reuse must still be apart, and hold their data. */
  @Override
  public void check() {
    float[][] data = new float[4][(int) Side.MIB / Float.BYTES];
    SplittableRandom random = new SplittableRandom();
    for (int slot = 0; slot < data.length; slot++) {
      Arrays.fill(data[slot], random.nextFloat());
      side.free(slot);
      side.allocate(slot, Side.MIB);
      side.synchronize();
      side.upload(data[slot], 0, data[slot].length, slot);
    }
    float[] back = new float[data[0].length];
    for (int slot = 0; slot < data.length; slot++) {
      side.download(slot, back, back.length);
      verify(Arrays.equals(data[slot], back), "A buffer lost its data.");
    }
  }
}
