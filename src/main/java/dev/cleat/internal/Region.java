package dev.cleat.internal;

import java.util.Objects;

/**
 * Some bytes of a buffer, or of a module's variables.
 *
 * @param handle the buffer or module
 * @param offset where the bytes start in it
 * @param size how many there are
 */
public record Region(Handle handle, long offset, long size) {
  /** Part of this region. */
  public Region slice(long start, long length) {
    Objects.checkFromIndexSize(start, length, size);
    return new Region(handle, offset + start, length);
  }

  /** Refuses a copy of {@code source} bytes into a smaller target. */
  public static void checkFits(long source, long target) {
    if (source > target) {
      throw new IllegalArgumentException(
          "The source has " + source + " bytes, and the target only " + target + ".");
    }
  }
}
