package dev.cleat.bench;

import dev.cleat.PinnedBuffer;
import java.nio.ByteBuffer;

/** Cleat with a direct buffer that it has pinned, in place of pinned memory of its own. */
final class DirectBufferSide extends CleatSide {
  DirectBufferSide(int slots) {
    super(slots);
  }

  @Override
  PinnedBuffer newPinned(long size) {
    return GPU.pin(ByteBuffer.allocateDirect(Math.toIntExact(size)));
  }
}
