package dev.cleat;

import dev.cleat.internal.copy.ChannelTransfers;
import dev.cleat.internal.copy.HostRange;
import dev.cleat.internal.copy.Transfers;
import dev.cleat.internal.lifetime.PinnedViews;
import dev.cleat.internal.lifetime.Region;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;

/**
 * Page-locked host memory, outside the Java heap. Copies of it are asynchronous and run at the
 * bus's full speed, and kernels can use it directly.
 *
 * <p>The host takes its turn as a stream does: a read waits for the queued work that writes those
 * bytes, and a write also for the work that reads them.
 */
public final class PinnedBuffer extends ArrayAccess implements CudaBuffer {
  private final Region region;

  PinnedBuffer(Region region) {
    this.region = region;
  }

  private PinnedBuffer(Region view, Object parent) {
    this.region = view.viewOf(parent);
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
  public PinnedBuffer slice(long offset, long length) {
    return new PinnedBuffer(region.slice(offset, length), this);
  }

  @Override
  public BufferRows rows(long offset, long rowBytes, long count, long pitch) {
    return BufferRows.of(region.viewOf(this), offset, rowBytes, count, pitch);
  }

  @Override
  public PinnedBuffer readOnly() {
    return new PinnedBuffer(region.readOnly(), this);
  }

  @Override
  public PinnedBuffer unordered() {
    return new PinnedBuffer(region.unordered(), this);
  }

  /**
   * Waits for the work queued on this buffer, and reads into it from its start until it is full or
   * the channel gives no more.
   *
   * @return the number of bytes read
   */
  public long readFrom(ReadableByteChannel channel) throws IOException {
    return ChannelTransfers.read(region, channel);
  }

  /**
   * Waits for the queued work that writes this buffer, and writes it to a channel from its start
   * until all is written or a non-blocking channel takes no more.
   *
   * @return the number of bytes written
   */
  public long writeTo(WritableByteChannel channel) throws IOException {
    return ChannelTransfers.write(region, channel);
  }

  /**
   * Returns the memory itself, in native byte order. This does not wait for queued work. A
   * read-only view gives a read-only buffer.
   *
   * <p>The result never dangles. Until it is unreachable, the memory stays mapped, unshared and
   * counted against the limit, even after {@link #close}. So prefer the other methods for buffers
   * that are short-lived.
   *
   * @throws UnsupportedOperationException at 2 GiB or more; take slices instead
   */
  public ByteBuffer asByteBuffer() {
    ByteBuffer memory = PinnedViews.expose(region);
    return region.isReadOnly() ? memory.asReadOnlyBuffer().order(memory.order()) : memory;
  }

  /**
   * Releases the memory without waiting. It is reused only after the work queued on it. Closing a
   * slice, or closing again, does nothing.
   */
  @Override
  public void close() {
    region.close();
  }

  @Override
  public String toString() {
    return "PinnedBuffer of " + size() + " bytes";
  }

  @Override
  void exchange(long offset, HostRange array, boolean toArray) {
    Transfers.exchange(region.slice(offset, array.size()), array, toArray);
  }

  /** Called by {@code cleat/jni.hpp}, and so by programs that have been compiled with it. */
  long[] jniPinned(String release) {
    return JniSharing.words(region, release);
  }

  @SuppressWarnings("DoNotCallSuggester") // Only JNI code calls it.
  long[] jniPinned() {
    throw JniSharing.refuseUnnamedRelease();
  }

  Region region() {
    return region;
  }
}
