package dev.cleat.bench;

import static com.google.common.base.Verify.verify;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;

/** Each operation is an allocation and a release. */
public class Allocations extends Trial {
  private final Churn churn = new Churn();
  private boolean grown;

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void device() {
    side.allocateAndFree(BATCH);
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void mixed() {
    // This falls into the warm-up, and lets the pool grow to its working size.
    if (!grown) {
      churn.run(side, Main.REHEARSAL ? 0 : Churn.STEPS / 4);
      grown = true;
    }
    churn.run(side, BATCH);
  }

  @Benchmark
  public void pinned() {
    side.allocatePinnedAndFree();
  }

  /** Buffers that are handed out after all that reuse must still be apart, and hold their data. */
  @Override
  void check() {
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
