package dev.cleat.internal;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Asks for garbage collections when GPU memory is short. The JVM would not think of it, since a
 * buffer of gigabytes takes a few bytes of its heap.
 */
final class Collector {
  private static final long SHORTEST_REST = Duration.ofMillis(50).toNanos();
  private static final long LONGEST_REST = Duration.ofSeconds(1).toNanos();

  private static final AtomicLong RELEASES = new AtomicLong();
  private static final ReentrantLock TURN = new ReentrantLock();

  // TURN guards these. They describe the last collection that freed nothing.
  private static long fruitlessStart = System.nanoTime() - LONGEST_REST;
  private static long restUntil = fruitlessStart;
  private static long rest;

  private static volatile boolean ignored;

  private Collector() {}

  enum Outcome {
    /** The Cleaners released something. */
    FREED,
    /** A collection that began after the caller's mark found nothing. */
    NOTHING,
    /** Another thread is collecting, a Cleaner is behind, or nothing was found a moment ago. */
    LATER
  }

  /** Notes that the Cleaner has released something. */
  static void countRelease() {
    RELEASES.incrementAndGet();
  }

  /** How many things the Cleaners have released. */
  static long releases() {
    return RELEASES.get();
  }

  /** Whether the JVM ignored the last request. */
  static boolean ignored() {
    return ignored;
  }

  static Outcome collect(long since) {
    if (!TURN.tryLock()) {
      return Outcome.LATER;
    }
    try {
      long start = System.nanoTime();
      if (fruitlessStart - since > 0) {
        return Outcome.NOTHING;
      }
      if (start - restUntil < 0) {
        return Outcome.LATER;
      }
      long before = RELEASES.get();
      boolean cleaned = collectAndAwaitCleaners();
      if (RELEASES.get() != before) {
        rest = 0;
        return Outcome.FREED;
      }
      if (!cleaned) {
        return Outcome.LATER;
      }
      long end = System.nanoTime();
      boolean repeated = start - restUntil < LONGEST_REST;
      rest = Math.min(Math.max(repeated ? 2 * rest : 0, SHORTEST_REST), LONGEST_REST);
      fruitlessStart = start;
      restUntil = end + Math.max(rest, end - start);
      return Outcome.NOTHING;
    } finally {
      TURN.unlock();
    }
  }

  /** Returns whether the Cleaners have dealt with all that the collection found. */
  private static boolean collectAndAwaitCleaners() {
    WeakReference<Object> canary = new WeakReference<>(new Object());
    System.gc();
    ignored = !canary.refersTo(null);
    List<Line> due = new ArrayList<>();
    Ledger.all().forEach(ledger -> due.addAll(ledger.lines()));
    for (long start = System.nanoTime(); ; Waits.pause(start)) {
      due.removeIf(line -> !line.awaitsCleaner());
      if (due.isEmpty() && !PinnedViews.anyAwaitsCleaner()) {
        return true;
      }
      if (System.nanoTime() - start > LONGEST_REST) {
        return false;
      }
    }
  }
}
