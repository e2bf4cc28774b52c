package dev.cleat;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.cleat.internal.Allocation;
import dev.cleat.internal.Bridge;
import dev.cleat.internal.Handle;
import dev.cleat.internal.Kind;
import dev.cleat.internal.Ledger;
import dev.cleat.internal.ModuleFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An owner of GPU resources, with its own budget. Closing it closes everything that it made.
 *
 * <p>Unless it is {@linkplain Builder#isolated isolated}, it uses the device's primary context, as
 * cuBLAS and other libraries do, and closing it disturbs none of them. It belongs to no thread, and
 * no call changes a thread's current CUDA context.
 */
public final class CudaContext implements AutoCloseable {
  private static final AtomicLong UNNAMED = new AtomicLong();

  private final Handle handle;
  private final CudaDevice device;
  private final String name;
  private final CudaStream stream;

  private CudaContext(Handle handle, int device, String name) {
    this.handle = handle;
    this.device = new CudaDevice(device);
    this.name = name;
    this.stream = new CudaStream(this, handle.lend(handle.call(Bridge::cleat_stream_create)));
  }

  /**
   * Opens a context on a device, with the default settings.
   *
   * @throws CudaUnavailableException if there is no driver, or the device cannot be used
   * @throws IllegalArgumentException if there is no such device
   */
  public static CudaContext open(int device) {
    return builder(device).open();
  }

  /** {@return settings for a context on a device} */
  public static Builder builder(int device) {
    return new Builder(device);
  }

  /** {@return the device} */
  public CudaDevice device() {
    return device;
  }

  /** {@return the name that errors and leak reports use} */
  public String name() {
    return name;
  }

  /** {@return the context's own stream, which ends with the context and ignores {@code close}} */
  public CudaStream stream() {
    return stream;
  }

  /**
   * Returns a stream whose work may run beside that of all others. When more streams are open than
   * ever before, the driver may wait here for kernels that are running.
   */
  public CudaStream newStream() {
    return new CudaStream(this, make(Kind.STREAM, Bridge::cleat_stream_create));
  }

  /** {@return an event that has not been recorded} */
  public CudaEvent newEvent() {
    return new CudaEvent(make(Kind.EVENT, Bridge::cleat_event_create));
  }

  /**
   * Allocates device memory that any stream can use at once. Its contents are undefined. {@link
   * CudaStream#allocate} is faster.
   *
   * @throws CudaOutOfMemoryException if there is no room, even after a garbage collection
   */
  public DeviceBuffer allocate(long size) {
    return new DeviceBuffer(Allocation.allocate(handle, size, Kind.DEVICE_BUFFER, null), size);
  }

  /**
   * Allocates pinned host memory. Its contents are undefined. At the limit, this waits a few
   * seconds at most for queued work to finish with buffers that have been closed.
   *
   * @throws CudaOutOfMemoryException if there is no room, even after a garbage collection
   */
  public PinnedBuffer allocatePinned(long size) {
    return new PinnedBuffer(Allocation.allocate(handle, size, Kind.PINNED_BUFFER, null), size);
  }

  /**
   * Allocates pinned host memory, and at the limit waits for other threads to close theirs. A
   * request for more than the limit fails at once.
   *
   * @throws CudaOutOfMemoryException when the time is up, or on an interrupt, which stays set
   */
  public PinnedBuffer allocatePinned(long size, Duration wait) {
    checkArgument(!wait.isNegative(), "The time to wait is negative: %s", wait);
    return new PinnedBuffer(Allocation.allocate(handle, size, Kind.PINNED_BUFFER, wait), size);
  }

  /**
   * Loads a file as {@link #loadModule(byte[])} does.
   *
   * @throws java.io.UncheckedIOException if it cannot be read
   */
  public CudaModule loadModule(Path file) {
    return loadModule(ModuleFiles.read(file));
  }

  /**
   * Loads PTX, a cubin or a fatbin, of up to 1 GiB. This may wait for kernels that are running.
   *
   * @throws IllegalArgumentException if it is none of those, or is cut short
   * @throws CudaException with the compiler's log, if the driver refuses it
   */
  public CudaModule loadModule(byte[] image) {
    ModuleFiles.checkSize("The module", image.length);
    return new CudaModule(
        make(Kind.MODULE, raw -> Bridge.cleat_module_load(raw, image, image.length)));
  }

  /** {@return this context's use of memory now} */
  public MemoryStats memoryStats() {
    long[] figures = new long[6];
    handle.call(raw -> Bridge.cleat_context_stats(raw, figures));
    return new MemoryStats(figures);
  }

  /** {@return the bytes that the driver reports free on the device, for all processes} */
  public long freeDeviceMemory() {
    return handle.call(Bridge::cleat_context_free_memory);
  }

  /**
   * Gives cached memory back to the system, and unloads closed modules. This may wait for kernels
   * that are running, other people's too.
   */
  public void trim() {
    handle.call(Bridge::cleat_context_trim);
  }

  /**
   * Closes everything that the context made, dependents first, and waits for its own streams. Calls
   * on other threads finish or throw. Closing again does nothing.
   */
  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "CudaContext \"" + name + "\" on device " + device.ordinal();
  }

  private Handle make(Kind kind, LongUnaryOperator function) {
    return handle.adopt(Allocation.withRoom(() -> handle.call(function)), kind, 0);
  }

  /** The settings of a context. A builder is not thread-safe, and can open several. */
  public static final class Builder {
    private final int device;
    private @Nullable String name;
    private long deviceMemoryLimit = -1;
    private long pinnedMemoryLimit = -1;
    private boolean isolated;

    private Builder(int device) {
      this.device = device;
    }

    /** Names the context in errors and leak reports. */
    public Builder name(String name) {
      this.name = requireNonNull(name);
      return this;
    }

    /**
     * Bounds the context's live and cached device memory together. By default there is no bound.
     */
    public Builder deviceMemoryLimit(long bytes) {
      deviceMemoryLimit = checkLimit(bytes);
      return this;
    }

    /**
     * Bounds the context's live and cached pinned memory together. The default is half of the
     * machine's or the container's memory.
     */
    public Builder pinnedMemoryLimit(long bytes) {
      pinnedMemoryLimit = checkLimit(bytes);
      return this;
    }

    /**
     * Gives the context a driver context of its own, which survives another library's {@code
     * cudaDeviceReset}. That costs some hundred megabytes of device memory, and its buffers can be
     * copied to other contexts but not passed to their kernels.
     */
    public Builder isolated() {
      isolated = true;
      return this;
    }

    /** Opens the context, as {@link CudaContext#open} does. */
    public CudaContext open() {
      String chosen = name == null ? "context-" + UNNAMED.incrementAndGet() : name;
      Handle handle = Ledger.open(device, chosen, deviceMemoryLimit, pinnedMemoryLimit, isolated);
      try {
        return new CudaContext(handle, device, chosen);
      } catch (RuntimeException | Error e) {
        handle.close();
        throw e;
      }
    }

    private static long checkLimit(long bytes) {
      checkArgument(bytes >= 0, "The limit is negative: %s", bytes);
      return bytes;
    }
  }
}
