package dev.cleat.gl;

import static com.google.common.base.Preconditions.checkState;

import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.bridge.Text;
import dev.cleat.internal.diagnostics.ResourceKind;
import dev.cleat.internal.lifetime.ApiAccess;
import dev.cleat.internal.lifetime.Handle;
import dev.cleat.internal.lifetime.Region;
import dev.cleat.internal.lifetime.Threads;

/** What a registered buffer and a registered texture have in common. */
final class Registration {
  private final Handle handle;

  /** The handle of the latest mapping. Mapping again has ended any before it. */
  private volatile long latest;

  Registration(CudaContext gpu, ResourceKind kind, int target, int name) {
    Threads.checkStackRoom();
    Handle context = ApiAccess.get().queue(gpu.stream()).context();
    long made =
        context.call(
            raw ->
                onThisThread(
                    (thread, size) -> Bridge.cleat_gl_register(raw, target, name, thread, size)));
    handle = context.adopt(made, kind, 0);
  }

  /** Makes a bridge call that takes the name of the calling thread, and returns its status. */
  static long onThisThread(Text.Call call) {
    checkState(
        !Threads.onVirtualThread(),
        "A virtual thread cannot use OpenGL, since the current context belongs to its carrier.");
    return Text.pass(Thread.currentThread().getName(), call);
  }

  void close() {
    handle.close();
    if (!Threads.onVirtualThread()) {
      Bridge.cleat_gl_carry_out_releases(false);
    }
  }

  /** The time between a map and its unmap. It keeps the registration from being collected. */
  final class Scope {
    private final Thread owner = Thread.currentThread();
    private final CudaStream stream;
    private final Handle mapping;
    private final long[] size = new long[1];
    private volatile boolean closed;

    Scope(CudaStream stream) {
      Threads.checkStackRoom();
      this.stream = stream;
      mapping =
          handle.unowned(
              onStream(
                  (raw, queue, thread, length) ->
                      Bridge.cleat_gl_map(raw, queue, thread, length, size)));
      latest = mapping.unfenced();
    }

    /** All that is mapped, as a view that keeps this scope. */
    Region memory() {
      return new Region(mapping, 0, size[0]).viewOf(this);
    }

    CudaStream stream() {
      return stream;
    }

    private Handle queue() {
      return ApiAccess.get().queue(stream);
    }

    void close() {
      if (!closed && latest == mapping.unfenced()) {
        checkState(owner.equals(Thread.currentThread()), "The mapping belongs to %s.", owner);
        onStream(Bridge::cleat_gl_unmap);
        closed = true;
      }
    }

    private long onStream(StreamCall call) {
      return handle.call(
          raw ->
              queue()
                  .call(
                      queue ->
                          onThisThread((name, length) -> call.with(raw, queue, name, length))));
    }
  }

  private interface StreamCall {
    long with(long object, long queue, byte[] thread, int threadSize);
  }
}
