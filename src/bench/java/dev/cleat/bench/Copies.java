package dev.cleat.bench;

import org.openjdk.jmh.annotations.Benchmark;

/** Copies between a {@code float[]} and the device, each until its data has arrived. */
@SuppressWarnings("NullAway.Init")
public class Copies extends Trial {
  private Sample sample;
  private boolean downloaded;

  @Override
  void prepare() {
    sample = Sample.of(size);
    side.allocate(0, sample.size());
    side.synchronize();
  }

  @Benchmark
  public void up() {
    sample.upload(side);
  }

  @Benchmark
  public void down() {
    // This falls into the warm-up.
    if (!downloaded) {
      sample.upload(side);
      downloaded = true;
    }
    sample.download(side);
  }

  @Override
  void check() {
    if (!downloaded) {
      sample.download(side);
    }
    sample.check();
  }
}
