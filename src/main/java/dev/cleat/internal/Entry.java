package dev.cleat.internal;

import java.lang.ref.Cleaner.Cleanable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A live resource in its {@link Ledger}, and the Cleaner's action for it. */
public final class Entry implements Runnable {
  private final long raw;
  private final Kind kind;
  private final long size;
  private final long born;
  private final List<StackTraceElement> site;
  private final Page page;

  // The page sets and guards these.
  @Nullable Cleanable cleanable;
  @Nullable Entry previous;
  @Nullable Entry next;

  /** A stale value costs a second release, which the core ignores. */
  private boolean closed;

  Entry(long raw, Kind kind, long size, long born, List<StackTraceElement> site, Page page) {
    this.raw = raw;
    this.kind = kind;
    this.size = size;
    this.born = born;
    this.site = site;
    this.page = page;
  }

  /** Releases the resource, and takes it off the books. */
  void close() {
    Bridge.cleat_release(raw);
    closed = true;
    Cleanable registration = page.remove(this);
    if (registration != null) {
      registration.clean();
    }
  }

  /** Runs when the handle has become unreachable, and from {@link #close}. */
  @Override
  public void run() {
    if (closed) {
      return;
    }
    if (kind == Kind.CONTEXT) {
      page.ledger().abandon();
    } else if (Bridge.cleat_release(raw) == 1) {
      Collector.countRelease();
      if (page.remove(this) != null) {
        page.ledger().reportLeak(this);
      }
    }
  }

  /** Whether it has become unreachable, and is still on the books. */
  boolean awaitsCleaner() {
    synchronized (page) {
      return Cleaners.isDue(cleanable);
    }
  }

  /** What it is. */
  public Kind kind() {
    return kind;
  }

  /** A buffer's bytes, or zero. */
  public long size() {
    return size;
  }

  /** The name of its context. */
  public String context() {
    return page.ledger().name();
  }

  /** {@link System#nanoTime} when it was made. */
  public long born() {
    return born;
  }

  /** The caller's frames where it was made, or none if they were not recorded. */
  public List<StackTraceElement> site() {
    return site;
  }

  /** Its kind, size, context and site, on one line. */
  @Override
  public String toString() {
    boolean buffer = kind == Kind.DEVICE_BUFFER || kind == Kind.PINNED_BUFFER;
    return kind.type()
        + (buffer ? " of " + size + " bytes" : "")
        + (kind == Kind.CONTEXT ? " \"" : " in context \"")
        + context()
        + "\", made at "
        + Sites.describe(site());
  }
}
