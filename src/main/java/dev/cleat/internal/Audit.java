package dev.cleat.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows the contexts that a thread, and the threads that it starts, open during a test. */
public final class Audit {
  private static final ThreadLocal<@Nullable Audit> CURRENT = new InheritableThreadLocal<>();

  private final @Nullable Audit outer = CURRENT.get();
  private final List<Ledger> ledgers = new ArrayList<>();
  private final List<Entry> collected = new ArrayList<>();
  private volatile boolean ended;

  private Audit() {}

  /** Starts an audit on this thread. */
  public static Audit begin() {
    Audit audit = new Audit();
    CURRENT.set(audit);
    return audit;
  }

  static @Nullable Audit current() {
    Audit audit = CURRENT.get();
    return audit == null || audit.ended ? null : audit;
  }

  synchronized void add(Ledger ledger) {
    ledgers.add(ledger);
  }

  /** Returns whether the audit will report it. */
  synchronized boolean noteLeak(Entry entry) {
    return !ended && collected.add(entry);
  }

  /**
   * Closes the contexts that are still open.
   *
   * @param provided the name of a context that was not the test's to close
   * @return a description of each resource that was never closed
   */
  public List<String> end(String provided) {
    CURRENT.set(outer);
    List<Ledger> opened;
    synchronized (this) {
      opened = List.copyOf(ledgers);
    }
    List<Entry> leaks = new ArrayList<>();
    opened.forEach(ledger -> leaks.addAll(ledger.entries()));
    opened.forEach(Ledger::close);
    synchronized (this) {
      ended = true;
      leaks.addAll(collected);
    }
    return leaks.stream()
        .distinct()
        .filter(leak -> leak.kind() != Kind.CONTEXT || !leak.context().equals(provided))
        .map(leak -> leak + Sites.trace(leak.site().stream().limit(4).toList()))
        .toList();
  }
}
