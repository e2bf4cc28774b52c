package dev.cleat.internal;

import dev.cleat.internal.Line.Tether;
import java.lang.ref.Reference;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Java's hold on a native object, which is released when this is closed or becomes unreachable. The
 * core refuses a handle that has been released, so there is no closed flag here to race on.
 */
public final class Handle {
  private final long raw;
  private final Ledger ledger;
  private final @Nullable Handle context;

  /** Null once closed, and for what the context alone will release. */
  private @Nullable Tether tether;

  /** The handle of a context. */
  Handle(long raw, Ledger ledger) {
    this.raw = raw;
    this.ledger = ledger;
    this.context = null;
    this.tether = ledger.enter(raw, Kind.CONTEXT, 0);
  }

  private Handle(long raw, Handle context, @Nullable Kind kind, long size) {
    this.raw = raw;
    this.ledger = context.ledger;
    this.context = context;
    this.tether = kind == null ? null : ledger.enter(raw, kind, size);
  }

  /** Takes over something that this handle's context has just made. */
  public Handle adopt(long made, Kind kind, long size) {
    return new Handle(made, context(), kind, size);
  }

  /** Names something that the context alone will release. */
  public Handle lend(long made) {
    return new Handle(made, context(), null, 0);
  }

  /** The handle of the context that made this, which this keeps from being collected. */
  public Handle context() {
    return context == null ? this : context;
  }

  Ledger ledger() {
    return ledger;
  }

  /** Passes the handle to a bridge function, keeps the Cleaner off meanwhile, and checks. */
  public long call(LongUnaryOperator function) {
    try {
      return Status.check(function.applyAsLong(raw));
    } finally {
      keepAlive();
    }
  }

  /** Keeps the Cleaner off until here, which is in the caller's {@code finally}. */
  @SuppressWarnings("ReachabilityFenceUsage")
  public void keepAlive() {
    Reference.reachabilityFence(this);
  }

  /** The bare handle. The caller keeps this object reachable until the bridge has returned. */
  public long unfenced() {
    return raw;
  }

  /** Releases the native object. For a context, that is everything it made, and this waits. */
  public void close() {
    try {
      Tether held = tether;
      if (context == null) {
        ledger.close();
      } else if (held != null && Bridge.cleat_release(raw) == 1) {
        tether = null;
        held.line().page().giveBack(held);
        ledger.sequels().released(raw);
      }
    } finally {
      // Otherwise the Cleaner could get there first, and report a leak.
      keepAlive();
    }
  }
}
