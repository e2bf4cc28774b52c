package dev.cleat.bench;

import static com.google.common.base.Verify.verify;

import dev.cleat.bench.ImagingSide.Crop;
import java.util.Arrays;

/**
 * Copies of the middle of each row of an image, between pinned memory and the device, each followed
 * by a wait.
 */
final class CropCopies implements Workload {
  // In floats.
  private static final int WIDTH = 1024;
  private static final int MARGIN = 256;
  private static final int PITCH = MARGIN + WIDTH + MARGIN;

  private final ImagingSide side;
  private final boolean up;
  private final Sample onHost;
  private final Sample onDevice;
  private final Crop crop;

  /** The size is the crop's. */
  CropCopies(ImagingSide side, long size, boolean up) {
    this.side = side;
    this.up = up;
    onHost = Sample.of(size / WIDTH * PITCH);
    onDevice = Sample.of(onHost.size());
    crop =
        new Crop(
            MARGIN * Float.BYTES,
            WIDTH * Float.BYTES,
            onHost.length() / PITCH,
            PITCH * Float.BYTES);
    side.allocate(0, onDevice.size());
    side.synchronize();
    onDevice.upload(side);
    side.pin(Sample.SOURCE, onHost.offset(), onHost.length());
  }

  @Override
  public void run() {
    side.copyCrop(0, crop, up);
  }

  @Override
  public void check() {
    if (up) {
      onDevice.download(side);
    } else {
      side.readPinned(Sample.TARGET, onHost.length());
    }
    Sample copied = up ? onHost : onDevice;
    Sample kept = up ? onDevice : onHost;
    for (int row = 0; row < crop.rows(); row++) {
      int start = row * PITCH;
      verify(
          arrived(kept, start, MARGIN)
              && arrived(copied, start + MARGIN, WIDTH)
              && arrived(kept, start + MARGIN + WIDTH, MARGIN),
          "Row %s of a crop came back wrong.",
          row);
    }
  }

  private static boolean arrived(Sample sample, int start, int length) {
    int from = sample.offset() + start;
    return Arrays.equals(Sample.SOURCE, from, from + length, Sample.TARGET, start, start + length);
  }
}
