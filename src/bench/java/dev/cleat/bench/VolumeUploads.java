package dev.cleat.bench;

import static com.google.common.base.Verify.verify;

import dev.cleat.Dim3;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Copies of a volume from pageable memory into a CUDA array, each until its data has arrived. */
final class VolumeUploads implements Workload {
  private static final int EDGE = Main.REHEARSAL ? 64 : 512;
  private static final int TEXELS = EDGE * EDGE * EDGE;
  private static final int STARTS = 1 << 16;
  private static final short[] SOURCE = noise(TEXELS + STARTS);
  private static final short[] TARGET = new short[TEXELS];
  private static final AtomicInteger TAKEN = new AtomicInteger();

  private final ImagingSide side;

  /** Each volume starts at a new place in the source, as a {@link Sample} does. */
  private final int offset = TAKEN.addAndGet(32) % STARTS;

  VolumeUploads(ImagingSide side) {
    this.side = side;
    side.allocateVolume(Dim3.of(EDGE, EDGE, EDGE), SOURCE, offset);
  }

  private static short[] noise(int length) {
    short[] texels = new short[length];
    SplittableRandom random = new SplittableRandom(0);
    for (int i = 0; i < length; i++) {
      texels[i] = (short) random.nextInt();
    }
    return texels;
  }

  @Override
  public void run() {
    side.uploadVolume();
  }

  @Override
  public void check() {
    side.downloadVolume(TARGET);
    verify(
        Arrays.equals(SOURCE, offset, offset + TEXELS, TARGET, 0, TEXELS),
        "A volume came back wrong.");
  }
}
