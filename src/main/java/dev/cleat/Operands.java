package dev.cleat;

import dev.cleat.internal.lifetime.Box;
import dev.cleat.internal.lifetime.Region;

/** What the core is given for each kind of memory. An interface's own methods would be public. */
final class Operands {
  private Operands() {}

  static Region region(CudaBuffer buffer) {
    if (buffer instanceof DeviceBuffer device) {
      return device.region();
    }
    return buffer instanceof PinnedBuffer pinned
        ? pinned.region()
        : ((ManagedBuffer) buffer).region();
  }

  static Box box(CudaMemory memory) {
    if (memory instanceof CudaBuffer buffer) {
      return Box.plain(region(buffer));
    }
    if (memory instanceof BufferRows rows) {
      return rows.box();
    }
    return memory instanceof CudaArray array ? array.box() : ((ArrayRegion) memory).box();
  }
}
