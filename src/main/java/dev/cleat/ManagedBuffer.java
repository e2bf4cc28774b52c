package dev.cleat;

import static java.util.Objects.requireNonNull;

import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.copy.HostRange;
import dev.cleat.internal.copy.Transfers;
import dev.cleat.internal.lifetime.Region;

/**
 * Memory whose pages move to whoever touches them, the host or the device. It counts as device
 * memory.
 *
 * <p>The host takes its turn as a stream does: a read waits for the queued work that writes those
 * bytes, and a write also for the work that reads them.
 */
public final class ManagedBuffer extends ArrayAccess implements CudaBuffer {
  private final Region region;

  ManagedBuffer(Region region) {
    this.region = region;
  }

  @Override
  public long size() {
    return region.size();
  }

  /**
   * Returns a view of some bytes, as {@link DeviceBuffer#slice} does.
   *
   * @throws IndexOutOfBoundsException if they are not all inside
   */
  public ManagedBuffer slice(long offset, long length) {
    return new ManagedBuffer(region.slice(offset, length).viewOf(this));
  }

  @Override
  public BufferRows rows(long offset, long rowBytes, long count, long pitch) {
    return BufferRows.of(region.viewOf(this), offset, rowBytes, count, pitch);
  }

  /** {@return a view as {@link DeviceBuffer#texture} gives} */
  public Texture texture(TexelFormat format, Sampler sampler) {
    return new Texture(region.viewOf(this), sampler, requireNonNull(format), null);
  }

  @Override
  public ManagedBuffer readOnly() {
    return new ManagedBuffer(region.readOnly().viewOf(this));
  }

  @Override
  public ManagedBuffer unordered() {
    return new ManagedBuffer(region.unordered().viewOf(this));
  }

  /**
   * Tells the driver how these bytes will be used. It holds for the whole pages that they touch.
   */
  @SuppressWarnings("EnumOrdinal")
  public void advise(ManagedAdvice advice) {
    int number = advice.ordinal();
    region.handle().call(raw -> Bridge.cleat_jni_advise(raw, region.offset(), size(), number));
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
    return "ManagedBuffer of " + size() + " bytes";
  }

  @Override
  void exchange(long offset, HostRange array, boolean toArray) {
    Transfers.exchange(region.slice(offset, array.size()), array, toArray);
  }

  Region region() {
    return region;
  }
}
