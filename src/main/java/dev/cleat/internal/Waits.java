package dev.cleat.internal;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Waiting for the GPU. A platform thread waits in the core. A virtual thread looks and parks in
 * turn, which leaves its carrier free. An interrupt ends no wait, and stays set.
 */
public final class Waits {
  private static final long SHORTEST_PAUSE = TimeUnit.MICROSECONDS.toNanos(20);
  private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

  private Waits() {}

  /** Waits for an event, a watch or a transfer's next piece. Returns 0. */
  public static long until(long awaitable) {
    if (!Threads.onVirtualThread()) {
      Status.check(Bridge.cleat_wait(awaitable, Long.MAX_VALUE));
      return 0;
    }
    for (long start = System.nanoTime(); !isDone(awaitable); ) {
      pause(start);
    }
    return 0;
  }

  /** Takes one look. */
  public static boolean isDone(long awaitable) {
    return Status.check(Bridge.cleat_wait(awaitable, 0)) == Bridge.CLEAT_DONE;
  }

  /** Waits for the work queued so far on a stream or a pinned buffer. */
  public static void forQueuedWork(Handle handle) {
    if (!Threads.onVirtualThread()) {
      handle.call(Bridge::cleat_synchronize);
      return;
    }
    long watch = handle.call(Bridge::cleat_watch);
    if (watch != 0) {
      try {
        until(watch);
      } finally {
        Bridge.cleat_release(watch);
      }
    }
  }

  static void forClosing(long closing) {
    for (long start = System.nanoTime(); !hasClosed(closing); ) {
      pauseAtMost(start, TimeUnit.MILLISECONDS.toNanos(1));
    }
  }

  static boolean hasClosed(long closing) {
    try {
      return closing == 0 || isDone(closing);
    } catch (IllegalStateException releasedByAnotherThreadThatSawItEnd) {
      return true;
    }
  }

  /** Parks for a sixteenth of the time since {@code start}, within bounds. */
  static void pause(long start) {
    pauseAtMost(start, LONGEST_PAUSE);
  }

  static void pauseAtMost(long start, long longest) {
    boolean interrupted = Thread.interrupted();
    long share = (System.nanoTime() - start) / 16;
    LockSupport.parkNanos(Math.max(SHORTEST_PAUSE, Math.min(share, longest)));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
