package dev.cleat.internal;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.util.Objects;

/**
 * Some bytes of a primitive array or of a direct buffer, known to lie inside it.
 *
 * @param memory the array or buffer
 * @param offset where the bytes start in it
 * @param size how many there are
 * @param width the bytes in one element
 */
public record HostRange(Object memory, long offset, long size, int width) {
  /** A whole array. */
  public static HostRange of(Object array) {
    return of(array, 0, Array.getLength(array));
  }

  /** Some elements of an array. */
  public static HostRange of(Object array, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, Array.getLength(array));
    return elements(array, offset, length, widthOf(array));
  }

  static HostRange elements(Object memory, long offset, long length, int width) {
    return new HostRange(memory, offset * width, length * width, width);
  }

  /** Moves a transfer's next piece, and returns the bytes that are left. */
  long movePiece(long transfer, boolean toHost) {
    if (!(memory instanceof Buffer)) {
      return Status.check(Bridge.cleat_jni_transfer_move(transfer, memory, offset, toHost));
    }
    try {
      long address = Bridge.cleat_jni_buffer_address(memory) + offset;
      return Status.check(Bridge.cleat_transfer_move(transfer, address));
    } finally {
      Reference.reachabilityFence(memory);
    }
  }

  private static int widthOf(Object array) {
    if (array instanceof float[] || array instanceof int[]) {
      return 4;
    }
    if (array instanceof double[] || array instanceof long[]) {
      return 8;
    }
    return array instanceof short[] || array instanceof char[] ? 2 : 1;
  }
}
