package dev.cleat.internal;

import java.util.List;

/**
 * What the books say of a live resource.
 *
 * @param raw its handle in the core
 * @param kind what it is
 * @param size a buffer's bytes, or zero
 * @param context the name of its context
 * @param born {@link System#nanoTime} when it was made
 * @param site the caller's frames where it was made, or none if they were not recorded
 */
public record Entry(
    long raw, Kind kind, long size, String context, long born, List<StackTraceElement> site) {
  /** Its kind, size, context and site, on one line. */
  @Override
  public String toString() {
    return kind.type()
        + (kind.hasSize() ? " of " + size + " bytes" : "")
        + (kind == Kind.CONTEXT ? " \"" : " in context \"")
        + context
        + "\", made at "
        + Sites.describe(site);
  }
}
