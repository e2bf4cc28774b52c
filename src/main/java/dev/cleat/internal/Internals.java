package dev.cleat.internal;

import static java.util.Objects.requireNonNull;

import dev.cleat.CudaBuffer;
import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import org.jspecify.annotations.Nullable;

/**
 * How Cleat's other packages get at the handles inside the classes of {@code dev.cleat}, and make
 * those classes from handles.
 */
public final class Internals {
  /** Set as {@link CudaStream} is initialised, which comes before any context or buffer exists. */
  private static volatile @Nullable Door door;

  private Internals() {}

  /** The side of this that lies in {@code dev.cleat}. */
  public interface Door {
    /** See {@link Internals#handle(CudaStream)}. */
    Handle handle(CudaStream stream);

    /** See {@link Internals#queue}. */
    Handle queue(CudaStream stream);

    /** See {@link Internals#region}. */
    Region region(CudaBuffer buffer);

    /** See {@link Internals#deviceBuffer}. */
    DeviceBuffer deviceBuffer(Handle handle, long size);

    /** See {@link Internals#stream}. */
    CudaStream stream(CudaContext context, Handle handle);
  }

  /** Called once, by {@link CudaStream}. */
  public static void install(Door opened) {
    door = opened;
  }

  /** A context's handle. */
  public static Handle handle(CudaContext context) {
    return handle(context.stream()).context();
  }

  /** A stream's own handle. */
  public static Handle handle(CudaStream stream) {
    return door().handle(stream);
  }

  /** The handle that takes this thread's work on a stream: its own, or its capture's. */
  public static Handle queue(CudaStream stream) {
    return door().queue(stream);
  }

  /** A buffer's handle, and its place in what that names. */
  public static Region region(CudaBuffer buffer) {
    return door().region(buffer);
  }

  /** A buffer of all the device memory that a handle names. Closing it closes the handle. */
  public static DeviceBuffer deviceBuffer(Handle handle, long size) {
    return door().deviceBuffer(handle, size);
  }

  /** The stream that one of the context's handles names. */
  public static CudaStream stream(CudaContext context, Handle handle) {
    return door().stream(context, handle);
  }

  private static Door door() {
    return requireNonNull(door);
  }
}
