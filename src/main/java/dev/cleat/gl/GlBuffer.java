package dev.cleat.gl;

import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.internal.diagnostics.ResourceKind;
import dev.cleat.internal.lifetime.ApiAccess;

/** An OpenGL buffer object that {@link CudaGl} has registered. */
public final class GlBuffer implements AutoCloseable {
  static final ResourceKind KIND = new ResourceKind("GlBuffer");

  private final Registration registration;

  GlBuffer(Registration registration) {
    this.registration = registration;
  }

  /**
   * Hands the buffer to CUDA until the result is closed. The stream's later work follows OpenGL's
   * earlier commands, and OpenGL must leave the buffer alone meanwhile.
   *
   * @throws IllegalStateException if it is mapped already, has been deleted or resized, or this
   *     thread does not have its OpenGL context current
   */
  public Mapping map(CudaStream stream) {
    return new Mapping(registration.new Scope(stream));
  }

  /** Ends the registration and any mapping, from any thread. It does not delete the buffer. */
  @Override
  public void close() {
    registration.close();
  }

  /** A scope in which CUDA has the buffer. It belongs to the thread that opened it. */
  public static final class Mapping implements AutoCloseable {
    private final Registration.Scope scope;
    private final DeviceBuffer buffer;

    private Mapping(Registration.Scope scope) {
      this.scope = scope;
      this.buffer = (DeviceBuffer) ApiAccess.get().deviceBuffer(scope.memory());
    }

    /**
     * Returns the buffer's memory, as a view that throws once this scope is closed. Any stream and
     * thread may use it, but it cannot be captured into a graph or shared with C++.
     */
    public DeviceBuffer buffer() {
      return buffer;
    }

    /**
     * Hands the buffer back. OpenGL's later commands follow all the work queued on it, on whichever
     * stream. Closing again does nothing.
     *
     * @throws IllegalStateException on another thread, without the OpenGL context, or inside a
     *     borrow of the buffer; it can then be closed again
     */
    @Override
    public void close() {
      scope.close();
    }
  }
}
