package dev.cleat.bench;

/** Copies between a {@code float[]} and the device, each until its data has arrived. */
final class Copies implements Workload {
  private final Side side;
  private final boolean up;
  private final Sample sample;

  Copies(Side side, long size, boolean up) {
    this.side = side;
    this.up = up;
    sample = Sample.of(size);
    side.allocate(0, sample.size());
    side.synchronize();
    if (!up) {
      sample.upload(side);
    }
  }

  @Override
  public void run() {
    if (up) {
      sample.upload(side);
    } else {
      sample.download(side);
    }
  }

  @Override
  public void check() {
    if (up) {
      sample.download(side);
    }
    sample.check();
  }
}
