package dev.cleat.internal;

import dev.cleat.internal.Line.Tether;
import java.lang.ref.Cleaner.Cleanable;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** One stripe of a {@link Ledger}: a linked list of lines, a few of which are blank spares. */
final class Page {
  private static final int SPARES = 8;

  private final Ledger ledger;
  private final Sites.Sampler sampler;
  private final AtomicReferenceArray<@Nullable Tether> spares = new AtomicReferenceArray<>(SPARES);
  private @Nullable Line first;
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

  @Nullable Tether takeSpare() {
    for (int place = 0; place < SPARES; place++) {
      Tether spare = spares.getPlain(place) == null ? null : spares.getAndSet(place, null);
      if (spare != null) {
        return spare;
      }
    }
    return null;
  }

  /** If two threads pick one place, the tether that is lost takes its blank line to the Cleaner. */
  void giveBack(Tether tether) {
    tether.line().blank();
    for (int place = 0; place < SPARES; place++) {
      if (spares.getPlain(place) == null) {
        spares.setRelease(place, tether);
        return;
      }
    }
    tether.line().strikeOut();
  }

  /** Returns false if the page has been sealed. */
  synchronized boolean add(Line line, Cleanable registration) {
    if (sealed) {
      return false;
    }
    line.cleanable = registration;
    line.next = first;
    if (first != null) {
      first.previous = line;
    }
    first = line;
    return true;
  }

  /** Returns the line's registration, or null if another thread has removed it. */
  synchronized @Nullable Cleanable remove(Line line) {
    Cleanable registration = line.cleanable;
    if (registration == null) {
      return null;
    }
    if (line.previous == null) {
      first = line.next;
    } else {
      line.previous.next = line.next;
    }
    if (line.next != null) {
      line.next.previous = line.previous;
    }
    line.cleanable = null;
    line.previous = null;
    line.next = null;
    return registration;
  }

  synchronized void seal() {
    sealed = true;
  }

  synchronized void copyTo(List<Line> lines) {
    for (Line line = first; line != null; line = line.next) {
      lines.add(line);
    }
  }
}
