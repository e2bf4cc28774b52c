package dev.cleat;

import dev.cleat.internal.copy.HostRange;

/** The overloads of {@link PinnedBuffer} and {@link ManagedBuffer} for each type of array. */
abstract class ArrayAccess {
  ArrayAccess() {}

  abstract void exchange(long offset, HostRange array, boolean toArray);

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, byte[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, byte[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, byte[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, byte[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, short[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, short[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, short[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, short[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, char[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, char[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, char[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, char[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, int[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, int[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, int[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, int[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, long[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, long[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, long[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, long[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, float[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, float[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, float[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, float[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, double[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, double[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, double[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, double[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }

  /** Waits for the work on those bytes, and writes the array at a byte offset. */
  public void put(long offset, boolean[] from) {
    exchange(offset, HostRange.of(from), false);
  }

  /** Waits for the work on those bytes, and writes part of the array at a byte offset. */
  public void put(long offset, boolean[] from, int start, int length) {
    exchange(offset, HostRange.of(from, start, length), false);
  }

  /** Waits for writes to those bytes, and fills the array from a byte offset. */
  public void get(long offset, boolean[] to) {
    exchange(offset, HostRange.of(to), true);
  }

  /** Waits for writes to those bytes, and fills part of the array from a byte offset. */
  public void get(long offset, boolean[] to, int start, int length) {
    exchange(offset, HostRange.of(to, start, length), true);
  }
}
