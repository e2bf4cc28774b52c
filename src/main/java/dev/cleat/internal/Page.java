package dev.cleat.internal;

import java.lang.ref.Cleaner.Cleanable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One stripe of a {@link Ledger}: a linked list, so that an entry comes and goes in a few steps.
 */
final class Page {
  private final Ledger ledger;
  private final Sites.Sampler sampler;
  private @Nullable Entry first;
  private boolean sealed;

  Page(Ledger ledger, Sites.Mode sites) {
    this.ledger = ledger;
    this.sampler = new Sites.Sampler(sites);
  }

  Ledger ledger() {
    return ledger;
  }

  Sites.Sampler sampler() {
    return sampler;
  }

  /** Returns false if the page has been sealed. */
  synchronized boolean add(Entry entry, Cleanable registration) {
    if (sealed) {
      return false;
    }
    entry.cleanable = registration;
    entry.next = first;
    if (first != null) {
      first.previous = entry;
    }
    first = entry;
    return true;
  }

  /** Returns the entry's registration, or null if another thread has removed it. */
  synchronized @Nullable Cleanable remove(Entry entry) {
    Cleanable registration = entry.cleanable;
    if (registration == null) {
      return null;
    }
    if (entry.previous == null) {
      first = entry.next;
    } else {
      entry.previous.next = entry.next;
    }
    if (entry.next != null) {
      entry.next.previous = entry.previous;
    }
    entry.cleanable = null;
    entry.previous = null;
    entry.next = null;
    return registration;
  }

  synchronized void seal() {
    sealed = true;
  }

  synchronized void copyTo(List<Entry> entries) {
    for (Entry entry = first; entry != null; entry = entry.next) {
      entries.add(entry);
    }
  }
}
