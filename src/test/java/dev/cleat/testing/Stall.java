package dev.cleat.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.CudaStream;
import dev.cleat.Kernel;
import dev.cleat.LaunchConfig;
import dev.cleat.PinnedBuffer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds a stream up with a spinning kernel until it is closed. Closing fails if the kernel ran out
 * of time first, which shows that something waited for it. That is allowed under compute-sanitizer,
 * where synchronising one stream can wait for another's kernel.
 */
public final class Stall implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(Instrumented.isOn() ? 8 : 20);
  private static final VarHandle INT =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
  private static final int RELEASED = 0;
  private static final int RUNNING = 4;
  private static final int TIMED_OUT = 8;

  private final ByteBuffer state;

  /** Returns once the module's "stall" kernel is running on the stream. */
  public Stall(CudaStream stream, Kernel stall) {
    try (PinnedBuffer flags = stream.context().allocatePinned(12)) {
      flags.put(0, new int[3]);
      state = flags.asByteBuffer();
      stream.launch(stall, LaunchConfig.of(1, 1), flags, TIMEOUT.toNanos());
    }
    long start = System.nanoTime();
    while ((int) INT.getVolatile(state, RUNNING) == 0) {
      assertThat(Duration.ofNanos(System.nanoTime() - start)).as("its wait").isLessThan(TIMEOUT);
      LockSupport.parkNanos(100_000);
    }
  }

  @Override
  public void close() {
    INT.setVolatile(state, RELEASED, 1);
    if (!Instrumented.isOn()) {
      assertThat((int) INT.getVolatile(state, TIMED_OUT)).as("the stall timed out").isZero();
    }
  }
}
