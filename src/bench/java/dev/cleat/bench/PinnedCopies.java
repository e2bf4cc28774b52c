package dev.cleat.bench;

import org.openjdk.jmh.annotations.Benchmark;

/** Copies between pinned memory and the device, each followed by a wait. */
@SuppressWarnings("NullAway.Init")
public class PinnedCopies extends Trial {
  private Sample onHost;
  private Sample onDevice;
  private boolean uploaded;

  @Override
  void prepare() {
    onHost = Sample.of(size);
    onDevice = Sample.of(size);
    side.allocate(0, onDevice.size());
    side.synchronize();
    onDevice.upload(side);
    side.pin(Sample.SOURCE, onHost.offset(), onHost.length());
  }

  @Benchmark
  public void up() {
    side.copyPinned(0, true);
    uploaded = true;
  }

  @Benchmark
  public void down() {
    side.copyPinned(0, false);
  }

  @Override
  void check() {
    if (uploaded) {
      onHost.download(side);
      onHost.check();
    } else {
      side.readPinned(Sample.TARGET, onDevice.length());
      onDevice.check();
    }
  }
}
