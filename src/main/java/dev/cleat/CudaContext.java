package dev.cleat;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.bridge.Status;
import dev.cleat.internal.compile.Compilation;
import dev.cleat.internal.compile.LinkPart;
import dev.cleat.internal.compile.ModuleFiles;
import dev.cleat.internal.diagnostics.Activity;
import dev.cleat.internal.diagnostics.ResourceKind;
import dev.cleat.internal.lifetime.Adoption;
import dev.cleat.internal.lifetime.Allocation;
import dev.cleat.internal.lifetime.ContextMetrics;
import dev.cleat.internal.lifetime.Exports;
import dev.cleat.internal.lifetime.Handle;
import dev.cleat.internal.lifetime.Pinning;
import dev.cleat.internal.lifetime.Region;
import dev.cleat.internal.lifetime.ResourceRegistry;
import dev.cleat.internal.lifetime.Shedding;
import dev.cleat.internal.lifetime.Wrapping;
import dev.cleat.internal.loader.ClassPathCheck;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongBinaryOperator;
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
    this(handle, device, name, handle.call(Bridge::cleat_stream_create));
  }

  private CudaContext(Handle handle, int device, String name, long ownStream) {
    this.handle = handle;
    this.device = new CudaDevice(device);
    this.name = name;
    this.stream = new CudaStream(this, handle.adoptOwnStream(ownStream), false);
    ContextMetrics.publish(handle, ContextBean::new);
    Adoption.offer(handle, this);
  }

  /** Takes over a context that C++ has returned, and its own stream. */
  static CudaContext adopt(long raw, long ownStream) {
    Status.check(Bridge.cleat_check_open(ownStream));
    int device = (int) Status.check(Bridge.cleat_context_device(raw));
    String name = "context-" + UNNAMED.incrementAndGet();
    Handle handle = ResourceRegistry.adopt(raw, name, device);
    try {
      return new CudaContext(handle, device, name, ownStream);
    } catch (RuntimeException | Error e) {
      handle.close();
      throw e;
    }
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

  /**
   * Returns how many multiprocessors the context's kernels run on: all of the device's, or what
   * {@link Builder#multiprocessors} gave it.
   */
  public int multiprocessorCount() {
    return (int) handle.call(Bridge::cleat_context_multiprocessors);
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
    return newStream(StreamPriority.NORMAL);
  }

  /**
   * Returns a stream with a priority, as {@link #newStream()} does.
   *
   * @throws CudaException for a high priority on a device that has no priorities
   */
  @SuppressWarnings("EnumOrdinal")
  public CudaStream newStream(StreamPriority priority) {
    int level = priority.ordinal();
    LongUnaryOperator create = raw -> Bridge.cleat_stream_create_with_priority(raw, level);
    return new CudaStream(this, make(CudaStream.KIND, create), false);
  }

  /** {@return an event that has not been recorded} */
  public CudaEvent newEvent() {
    return new CudaEvent(make(CudaEvent.KIND, Bridge::cleat_event_create));
  }

  /**
   * Allocates device memory that any stream can use at once. Its contents are undefined. {@link
   * CudaStream#allocate} is faster.
   *
   * @throws CudaOutOfMemoryException if there is no room, even after a garbage collection
   */
  public DeviceBuffer allocate(long size) {
    return new DeviceBuffer(
        Allocation.allocate(handle, size, ResourceKind.DEVICE_BUFFER, null), size);
  }

  /**
   * Allocates pinned host memory. Its contents are undefined. At the limit, this waits some seconds
   * at most, and only while closed buffers are coming back.
   *
   * @throws CudaOutOfMemoryException if there is no room, even after a garbage collection
   */
  public PinnedBuffer allocatePinned(long size) {
    return new PinnedBuffer(allocate(size, ResourceKind.PINNED_BUFFER, null));
  }

  /**
   * Allocates pinned host memory, and at the limit waits for other threads to close theirs. A
   * request for more than the limit fails at once.
   *
   * @throws CudaOutOfMemoryException when the time is up, or on an interrupt, which stays set
   */
  public PinnedBuffer allocatePinned(long size, Duration wait) {
    checkArgument(!wait.isNegative(), "The time to wait is negative: %s", wait);
    return new PinnedBuffer(allocate(size, ResourceKind.PINNED_BUFFER, wait));
  }

  /**
   * Allocates managed memory, which counts as device memory. Its contents are undefined.
   *
   * @throws CudaOutOfMemoryException if there is no room, even after a garbage collection
   * @throws CudaException if the device does not let the host touch such memory while kernels run
   */
  public ManagedBuffer allocateManaged(long size) {
    return new ManagedBuffer(allocate(size, ResourceKind.MANAGED_BUFFER, null));
  }

  /**
   * Allocates an array with as few axes as its extent allows: one with a depth of 1 is an image,
   * and a line if its height is 1 too. It counts as device memory, and its contents are undefined.
   *
   * @throws IllegalArgumentException if an extent is 0, or more than the device allows
   * @throws CudaOutOfMemoryException if there is no room, even after a garbage collection
   */
  public CudaArray allocateArray(TexelFormat format, Dim3 extent) {
    return allocateArray(format, extent, ArrayLayout.of(extent));
  }

  /** Allocates an array with layers, or one whose extent may be 1 along an axis that it has. */
  public CudaArray allocateArray(TexelFormat format, Dim3 extent, ArrayLayout layout) {
    return CudaArray.allocate(handle, format, extent, layout);
  }

  /**
   * Allocates as {@link #allocate} does, but answers at once: it waits for nothing, and asks for no
   * garbage collection. Memory that has been closed, and whose work has finished, is available at
   * once or a moment later.
   *
   * @return nothing if there is no room now, or never can be
   * @throws IllegalArgumentException if the size is negative
   */
  public Optional<DeviceBuffer> tryAllocate(long size) {
    return Shedding.buffer(handle, size, ResourceKind.DEVICE_BUFFER)
        .map(made -> new DeviceBuffer(made, size));
  }

  /** Allocates pinned host memory, or refuses at once as {@link #tryAllocate} does. */
  public Optional<PinnedBuffer> tryAllocatePinned(long size) {
    return Shedding.buffer(handle, size, ResourceKind.PINNED_BUFFER)
        .map(made -> new PinnedBuffer(new Region(made, 0, size)));
  }

  /** Allocates managed memory, or refuses at once as {@link #tryAllocate} does. */
  public Optional<ManagedBuffer> tryAllocateManaged(long size) {
    return Shedding.buffer(handle, size, ResourceKind.MANAGED_BUFFER)
        .map(made -> new ManagedBuffer(new Region(made, 0, size)));
  }

  /**
   * Allocates an array, or refuses at once as {@link #tryAllocate} does.
   *
   * @throws IllegalArgumentException if an extent is 0, or more than the device allows
   */
  public Optional<CudaArray> tryAllocateArray(TexelFormat format, Dim3 extent) {
    return tryAllocateArray(format, extent, ArrayLayout.of(extent));
  }

  /** Allocates an array with a layout, or refuses at once as {@link #tryAllocate} does. */
  public Optional<CudaArray> tryAllocateArray(TexelFormat format, Dim3 extent, ArrayLayout layout) {
    return CudaArray.tryAllocate(handle, format, extent, layout);
  }

  /**
   * Pins the remaining bytes of a direct buffer, at any alignment. They count as pinned memory. The
   * buffer stays reachable until the result is closed and no work needs it. A read-only buffer
   * gives a read-only result. Memory that can be freed by hand, as an arena's can, must last until
   * the result is closed and its work has ended.
   *
   * <p>This may wait for running kernels, if some of the bytes were in a pinned buffer that has
   * been closed.
   *
   * @throws IllegalArgumentException for a heap buffer, or memory that the driver cannot pin
   * @throws CudaOutOfMemoryException at the limit, even after a garbage collection
   */
  public PinnedBuffer pin(ByteBuffer direct) {
    return new PinnedBuffer(Pinning.pin(handle, direct));
  }

  /**
   * Pins memory outside the heap as {@link #pin(ByteBuffer)} does, and takes over its release. The
   * action runs once, on a thread of Cleat's, when the result has been closed or collected and the
   * driver has let go of the memory, which takes a moment at which Cleat's streams are idle. It
   * must not refer to the result. It does not run if this call throws.
   */
  public PinnedBuffer pin(long address, long size, Runnable release) {
    return new PinnedBuffer(Pinning.pin(handle, address, size, false, requireNonNull(release)));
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
    try (Activity activity = Activity.of("load a module")) {
      return new CudaModule(
          make(ResourceKind.MODULE, raw -> Bridge.cleat_module_load(raw, image, image.length)));
    }
  }

  /**
   * Compiles CUDA C++ for this device with NVRTC, or finds it in the disk cache, and loads it as
   * {@link #loadModule(byte[])} does.
   *
   * @param source the text of a {@code .cu} file, without host code
   * @param options NVRTC's, such as {@code "-DWIDTH=64"} or {@code "--use_fast_math"}
   * @throws CudaException with the compiler's log, if the source has errors
   * @throws IllegalArgumentException if NVRTC refuses an option, or on Windows if the source has a
   *     plain {@code long}, which has 32 bits there
   * @throws CudaUnavailableException if there is no NVRTC; the message says how to get it
   */
  public CudaModule compile(String source, String... options) {
    return new CudaModule(
        make(ResourceKind.MODULE, raw -> Compilation.compile(raw, source, List.of(options))),
        /* compiledHere= */ true);
  }

  /** Links the inputs as {@link #link(List, String...)} does, with no options. */
  public CudaModule link(LinkInput... inputs) {
    return link(List.of(inputs));
  }

  /**
   * Links the inputs with nvJitLink into one module, and loads it as {@link #loadModule(byte[])}
   * does. The device runtime is added if a kernel launches kernels. Messages count inputs from 0.
   *
   * @param options nvJitLink's, such as {@code "-lto"} or {@code "-maxrregcount=32"}
   * @throws CudaException with the log, if a source has errors or the link fails
   * @throws IllegalArgumentException if there is no input, one is damaged, not relocatable or a
   *     cubin for another device, or an option is refused
   * @throws java.io.UncheckedIOException if a file cannot be read
   * @throws CudaUnavailableException if nvJitLink, or another part of the toolkit that the inputs
   *     need, is missing; the message says how to get it
   */
  public CudaModule link(List<LinkInput> inputs, String... options) {
    List<LinkPart> parts = inputs.stream().map(LinkInput::read).toList();
    return new CudaModule(
        make(ResourceKind.MODULE, raw -> Compilation.link(raw, parts, List.of(options))),
        parts.stream().allMatch(LinkPart::isSource));
  }

  /**
   * Wraps device memory that other code owns, and keeps valid until Cleat's work on it has
   * finished. It counts against no limit, and closing the result frees nothing.
   *
   * @throws IllegalArgumentException unless the range is inside one allocation in this context
   */
  public DeviceBuffer wrapMemory(long address, long size) {
    return wrapMemoryUntil(address, size, null);
  }

  /**
   * Wraps device memory, and takes over its release. The action runs once, on a thread of Cleat's,
   * when the result has been closed or collected and no queued work needs it. It must not refer to
   * the result. It does not run if this call throws, or if the context is lost, since the address
   * may then be someone else's.
   *
   * @throws IllegalArgumentException unless the range is inside one allocation in this context
   */
  public DeviceBuffer wrapMemory(long address, long size, Runnable release) {
    return wrapMemoryUntil(address, size, requireNonNull(release));
  }

  /**
   * Wraps a {@code cudaStream_t} that other code owns, or with 0 the legacy default stream. Cleat
   * touches it only during calls on the result, so its owner may destroy it after closing that.
   *
   * @throws IllegalArgumentException if it is in another context, runs on other multiprocessors
   *     than this one, or is the per-thread stream
   */
  public CudaStream wrapStream(long stream) {
    return wrapStreamUntil(stream, null);
  }

  /**
   * Wraps a stream, and takes over its release as {@link #wrapMemory(long, long, Runnable)} does.
   *
   * @throws IllegalArgumentException for a stream that {@link #wrapStream(long)} refuses
   */
  public CudaStream wrapStream(long stream, Runnable release) {
    return wrapStreamUntil(stream, requireNonNull(release));
  }

  /**
   * Takes over another framework's tensor, with no copy. Its deleter runs once, on a thread of
   * Cleat's, when the result has been closed or collected and no queued work needs it. If this
   * throws, the tensor is still the caller's.
   *
   * @param tensor the address of a {@code DLManagedTensorVersioned}
   * @param producerStream the {@code cudaStream_t} whose queued work makes the data, 0 for the
   *     legacy default stream, or {@link CudaTensor#NO_STREAM}. Work on the result waits for it.
   * @throws IllegalArgumentException if it is of another major version, or not in this device's
   *     memory
   */
  public CudaTensor importDlpack(long tensor, long producerStream) {
    return CudaTensor.imported(handle, tensor, producerStream);
  }

  /**
   * Allocates device memory that can be {@linkplain DeviceBuffer#export exported} to other
   * processes. It is all zeros, and takes a multiple of 2 MiB.
   *
   * @throws CudaOutOfMemoryException if there is no room, even after a garbage collection
   */
  public DeviceBuffer allocateExportable(long size) {
    return new DeviceBuffer(Exports.allocate(handle, size), size);
  }

  /** Allocates exportable memory, or refuses at once as {@link #tryAllocate} does. */
  public Optional<DeviceBuffer> tryAllocateExportable(long size) {
    return Exports.tryAllocate(handle, size).map(made -> new DeviceBuffer(made, size));
  }

  /**
   * Returns an event that can be {@linkplain CudaEvent#export exported} to other processes. It has
   * no timing, and cannot be captured.
   */
  public CudaEvent newExportableEvent() {
    return new CudaEvent(make(CudaEvent.KIND, Bridge::cleat_event_create_exportable));
  }

  /**
   * Opens another process's buffer. It stays valid until it is closed, whatever becomes of that
   * process, and counts against no limit. The two processes' work on it is ordered only by events.
   *
   * @throws IllegalArgumentException if the bytes are damaged, or are not another process's export
   *     of a buffer on this device
   * @throws IllegalStateException if the buffer has been closed, or its process has ended or cannot
   *     be seen from here
   */
  public DeviceBuffer importBuffer(byte[] export) {
    return new DeviceBuffer(Exports.importBuffer(handle, export));
  }

  /**
   * Opens another process's event, and throws as {@link #importBuffer} does. Only that process
   * records it. A wait ends once the event is found done, or throws {@link IllegalStateException}
   * if that process ends first. {@link CudaStream#waitFor} waits for it on the host.
   */
  public CudaEvent importEvent(byte[] export) {
    return new CudaEvent(
        make(CudaEvent.KIND, raw -> Bridge.cleat_event_import(raw, export, export.length)));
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
   *
   * <p>While C++ code keeps a share of the context, this closes only Java's objects, and waits for
   * nothing.
   */
  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "CudaContext \"" + name + "\" on device " + device.ordinal();
  }

  private Region allocate(long size, ResourceKind kind, @Nullable Duration wait) {
    return new Region(Allocation.allocate(handle, size, kind, wait), 0, size);
  }

  private DeviceBuffer wrapMemoryUntil(long address, long size, @Nullable Runnable release) {
    checkArgument(size >= 0, "The size is negative: %s", size);
    LongBinaryOperator wrap = (raw, end) -> Bridge.cleat_wrap_memory(raw, address, size, end);
    return new DeviceBuffer(
        Wrapping.wrap(handle, ResourceKind.WRAPPED_BUFFER, size, release, wrap), size);
  }

  private CudaStream wrapStreamUntil(long external, @Nullable Runnable release) {
    LongBinaryOperator wrap = (raw, end) -> Bridge.cleat_wrap_stream(raw, external, end);
    return new CudaStream(this, Wrapping.wrap(handle, CudaStream.KIND, 0, release, wrap), true);
  }

  private Handle make(ResourceKind kind, LongUnaryOperator function) {
    return handle.adopt(Allocation.withRoom(() -> handle.call(function)), kind, 0);
  }

  /** The settings of a context. A builder is not thread-safe, and can open several. */
  public static final class Builder {
    private final int device;
    private @Nullable String name;
    private long deviceMemoryLimit = -1;
    private long pinnedMemoryLimit = -1;
    private boolean isolated;
    private int multiprocessors;
    private Duration waitIfBusy = Duration.ZERO;

    private Builder(int device) {
      ClassPathCheck.run();
      this.device = device;
    }

    /** Names the context in errors and leak reports. */
    public Builder name(String name) {
      this.name = requireNonNull(name);
      return this;
    }

    /**
     * Bounds the context's live and cached device memory together, with its arrays and managed
     * memory. A closed buffer counts until its queued work has finished. By default there is no
     * bound.
     *
     * <p>A buffer counts as what it takes: its size rounded up to 512 bytes, or as one of thousands
     * of small ones its share of a larger block. The first 64 KiB of that rounding are free, so a
     * limit of a few times some size holds that many buffers.
     */
    public Builder deviceMemoryLimit(long bytes) {
      deviceMemoryLimit = checkLimit(bytes);
      return this;
    }

    /**
     * Bounds the context's live and cached pinned memory together, counted as for {@link
     * #deviceMemoryLimit}. The default is half of the machine's memory, or of the limit of the
     * process's control group.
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

    /**
     * Runs the context's kernels on only some multiprocessors, which no other such context of this
     * process has until this one is closed. The driver calls that a green context. Contexts without
     * this setting still use the whole device.
     *
     * <p>The count is rounded up to what the device can give, on an H100 in steps of 8. {@link
     * CudaContext#multiprocessorCount} tells the result. Opening waits for running kernels.
     *
     * @throws IllegalArgumentException if the count is not positive
     */
    public Builder multiprocessors(int count) {
      checkArgument(count > 0, "The number of multiprocessors is not positive: %s", count);
      multiprocessors = count;
      return this;
    }

    /**
     * Has {@link #open} wait this long for a device that another process owns, as it may in the
     * exclusive compute mode. An interrupt ends the wait, and stays set. By default it does not
     * wait.
     */
    public Builder waitIfBusy(Duration wait) {
      checkArgument(!wait.isNegative(), "The time to wait is negative: %s", wait);
      waitIfBusy = wait;
      return this;
    }

    /**
     * Opens the context, as {@link CudaContext#open} does.
     *
     * @throws IllegalArgumentException if it asks for more multiprocessors than the device has, or
     *     asks for some and is isolated
     * @throws CudaException if other contexts have left too few, or the device cannot be divided
     */
    public CudaContext open() {
      checkArgument(
          !isolated || multiprocessors == 0,
          "An isolated context cannot have its own multiprocessors: the driver divides only the"
              + " primary context.");
      String chosen = name == null ? "context-" + UNNAMED.incrementAndGet() : name;
      Handle handle =
          ResourceRegistry.open(
              device,
              chosen,
              deviceMemoryLimit,
              pinnedMemoryLimit,
              isolated,
              multiprocessors,
              waitIfBusy);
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
