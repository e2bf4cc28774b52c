package dev.cleat;

import dev.cleat.internal.Handle;
import dev.cleat.internal.Internals;
import dev.cleat.internal.Region;

/** Opens this package's constructors and handles to {@link Internals}. */
final class InternalsDoor implements Internals.Door {
  @Override
  public Handle handle(CudaStream stream) {
    return stream.handle();
  }

  @Override
  public Handle queue(CudaStream stream) {
    return stream.queue();
  }

  @Override
  public Region region(CudaBuffer buffer) {
    return buffer instanceof PinnedBuffer pinned
        ? pinned.region()
        : ((DeviceBuffer) buffer).region();
  }

  @Override
  public DeviceBuffer deviceBuffer(Handle handle, long size) {
    return new DeviceBuffer(handle, size);
  }

  @Override
  public CudaStream stream(CudaContext context, Handle handle) {
    return new CudaStream(context, handle);
  }
}
