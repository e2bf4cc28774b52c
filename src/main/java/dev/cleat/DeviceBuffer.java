package dev.cleat;

import dev.cleat.internal.Handle;
import dev.cleat.internal.Region;
import org.jspecify.annotations.Nullable;

/** Memory on a device: an allocation, a slice of one, or a module's variable. */
public final class DeviceBuffer implements CudaBuffer {
  private final Region region;

  /** What this is a view of, which it keeps from being collected. */
  private final @Nullable Object parent;

  DeviceBuffer(Handle handle, long size) {
    this(new Region(handle, 0, size), null);
  }

  DeviceBuffer(Region region, @Nullable Object parent) {
    this.region = region;
    this.parent = parent;
  }

  @Override
  public long size() {
    return region.size();
  }

  /**
   * Returns a view of some bytes. It needs no closing. It keeps this buffer from being collected,
   * but not from being closed.
   *
   * @throws IndexOutOfBoundsException if they are not all inside
   */
  public DeviceBuffer slice(long offset, long length) {
    return new DeviceBuffer(region.slice(offset, length), parent == null ? this : parent);
  }

  /**
   * Releases the memory without waiting. It is reused only after the work queued on it. Closing a
   * view, or closing again, does nothing.
   */
  @Override
  public void close() {
    if (parent == null) {
      region.handle().close();
    }
  }

  @Override
  public String toString() {
    return "DeviceBuffer of " + size() + " bytes";
  }

  Region region() {
    return region;
  }
}
