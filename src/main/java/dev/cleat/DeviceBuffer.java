package dev.cleat;

import dev.cleat.internal.Handle;
import dev.cleat.internal.Region;

/** Memory on a device: an allocation, a slice of one, or a module's variable. */
public final class DeviceBuffer implements CudaBuffer {
  private final Region region;

  DeviceBuffer(Handle handle, long size) {
    this.region = new Region(handle, 0, size);
  }

  DeviceBuffer(Region view, Object parent) {
    this.region = view.viewOf(parent);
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
    return new DeviceBuffer(region.slice(offset, length), this);
  }

  /**
   * Releases the memory without waiting. It is reused only after the work queued on it. Closing a
   * view, or closing again, does nothing.
   */
  @Override
  public void close() {
    region.close();
  }

  @Override
  public String toString() {
    return "DeviceBuffer of " + size() + " bytes";
  }

  Region region() {
    return region;
  }
}
