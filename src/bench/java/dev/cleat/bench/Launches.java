package dev.cleat.bench;

import static com.google.common.base.Verify.verify;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Launches or replays back to back, and then waits, so that a deeper queue gains a side nothing.
 * Each kernel adds to a total, so that a lost one shows.
 */
final class Launches implements Workload {
  /** Twice what a stream's queue holds. */
  static final int BATCH = Main.REHEARSAL ? 100 : 2000;

  private final Side side;
  private final int kernelsInGraph;
  private final float step = ThreadLocalRandom.current().nextFloat();
  private long launched;

  /** With no kernels in a graph, they are launched one by one. */
  Launches(Side side, int kernelsInGraph) {
    this.side = side;
    this.kernelsInGraph = kernelsInGraph;
    side.allocate(Side.TOTAL, Integer.BYTES);
    side.allocate(Side.STEP, Integer.BYTES);
    side.synchronize();
    side.upload(new float[] {0}, 0, 1, Side.TOTAL);
    side.upload(new float[] {step}, 0, 1, Side.STEP);
    if (kernelsInGraph > 0) {
      side.capture(kernelsInGraph);
    }
  }

  @Override
  public void run() {
    if (kernelsInGraph > 0) {
      side.replay(BATCH);
    } else {
      side.launch(BATCH);
    }
    side.synchronize();
    launched += (long) BATCH * Math.max(1, kernelsInGraph);
  }

  @Override
  public void check() {
    float[] total = new float[1];
    side.download(Side.TOTAL, total, 1);
    int expected = (int) launched * Float.floatToRawIntBits(step) * Side.FACTOR;
    verify(Float.floatToRawIntBits(total[0]) == expected, "Not every kernel ran exactly once.");
  }
}
