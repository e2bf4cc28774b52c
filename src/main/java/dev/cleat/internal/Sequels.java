package dev.cleat.internal;

import java.util.HashMap;
import java.util.Map;

/** What is to follow the release of some of a context's handles. None of it may block. */
final class Sequels {
  private final Map<Long, Runnable> byHandle = new HashMap<>();
  private boolean ended;

  /** Spares the usual close the lock. */
  private volatile boolean any;

  /** Runs it at once if the context has been closed meanwhile. */
  synchronized void add(long raw, Runnable sequel) {
    if (ended) {
      sequel.run();
    } else {
      byHandle.put(raw, sequel);
      any = true;
    }
  }

  void released(long raw) {
    if (any) {
      run(raw);
    }
  }

  synchronized void releasedAll() {
    ended = true;
    byHandle.values().forEach(Runnable::run);
    byHandle.clear();
  }

  private synchronized void run(long raw) {
    Runnable sequel = byHandle.remove(raw);
    any = !byHandle.isEmpty();
    if (sequel != null) {
      sequel.run();
    }
  }
}
