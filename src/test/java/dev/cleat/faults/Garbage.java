package dev.cleat.faults;

import com.google.common.testing.GcFinalization;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.cleat.Cleat;
import dev.cleat.CudaContext;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The garbage collector, for scenarios that drop resources without closing them. */
final class Garbage {
  /** The logging system holds a logger, and so its settings, only weakly. */
  private static @Nullable Logger silenced;

  private Garbage() {}

  /** Keeps the Cleaner's warnings out of the child's output. */
  static void allowLeaks() {
    silenced = Logger.getLogger("dev.cleat");
    silenced.setFilter(entry -> !entry.getMessage().startsWith("Never closed"));
  }

  /** Returns once this thread's Cleaner has begun to spend so long in a slow log handler. */
  static void holdUpTheCleaner(CudaContext gpu, Duration delay) {
    CountDownLatch held = new CountDownLatch(1);
    silenced = Logger.getLogger("dev.cleat");
    silenced.setFilter(
        entry -> {
          allowLeaks();
          held.countDown();
          Uninterruptibles.sleepUninterruptibly(delay);
          return false;
        });
    gpu.newEvent();
    GcFinalization.await(held);
  }

  /** Collects until the condition holds, and fails with the state if it never does. */
  static void collectUntil(BooleanSupplier condition, Supplier<?> state) {
    try {
      GcFinalization.awaitDone(condition::getAsBoolean);
    } catch (RuntimeException timedOut) {
      throw new AssertionError("After many collections: " + state.get(), timedOut);
    }
  }

  /** Collects until the Cleaner has left only this many resources open. */
  static void collectDownTo(int open) {
    collectUntil(() -> Cleat.liveResources().size() == open, Cleat::liveResources);
  }

  /** Collects over and over, until the result is closed. */
  static AutoCloseable collectConstantly() {
    CountDownLatch stop = new CountDownLatch(1);
    Threads.Running collecting =
        Threads.start(
            () -> {
              do {
                System.gc();
              } while (!stop.await(10, TimeUnit.MILLISECONDS));
            });
    return () -> {
      stop.countDown();
      collecting.join();
    };
  }
}
