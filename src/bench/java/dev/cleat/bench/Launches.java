package dev.cleat.bench;

import static com.google.common.base.Verify.verify;

import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;

/** Launches and replays, back to back. Each kernel adds to a total, so that a lost one shows. */
public class Launches extends Trial {
  private final float step = ThreadLocalRandom.current().nextFloat();
  private long launched;

  @Override
  void prepare() {
    side.allocate(Side.TOTAL, Integer.BYTES);
    side.allocate(Side.STEP, Integer.BYTES);
    side.synchronize();
    side.upload(new float[] {0}, 0, 1, Side.TOTAL);
    side.upload(new float[] {step}, 0, 1, Side.STEP);
    if (size > 0) {
      side.capture((int) size);
    }
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void kernel() {
    side.launch(BATCH);
    launched += BATCH;
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void graph() {
    side.replay(BATCH);
    launched += BATCH * size;
  }

  @Override
  void check() {
    float[] total = new float[1];
    side.download(Side.TOTAL, total, 1);
    int expected = (int) launched * Float.floatToRawIntBits(step) * Side.FACTOR;
    verify(Float.floatToRawIntBits(total[0]) == expected, "Not every kernel ran exactly once.");
  }
}
