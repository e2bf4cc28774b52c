package dev.cleat.bench;

/** Copies between pinned memory and the device, each followed by a wait. */
final class PinnedCopies implements Workload {
  private final Side side;
  private final boolean up;
  private final Sample onHost;
  private final Sample onDevice;

  PinnedCopies(Side side, long size, boolean up) {
    this.side = side;
    this.up = up;
    onHost = Sample.of(size);
    onDevice = Sample.of(size);
    side.allocate(0, onDevice.size());
    side.synchronize();
    onDevice.upload(side);
    side.pin(Sample.SOURCE, onHost.offset(), onHost.length());
  }

  @Override
  public void run() {
    side.copyPinned(0, up);
  }

  @Override
  public void check() {
    if (up) {
      onHost.download(side);
      onHost.check();
    } else {
      side.readPinned(Sample.TARGET, onDevice.length());
      onDevice.check();
    }
  }
}
