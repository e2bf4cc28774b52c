package dev.cleat;

import dev.cleat.internal.copy.HostRange;

/** The overloads of {@link CudaStream} for each type of array. */
abstract class ArrayCopies {
  ArrayCopies() {}

  abstract DeviceBuffer allocateAndWrite(HostRange from);

  abstract void write(HostRange from, CudaMemory to);

  abstract void read(CudaMemory from, HostRange to);

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(byte[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(byte[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(byte[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, byte[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, byte[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(short[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(short[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(short[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, short[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, short[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(char[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(char[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(char[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, char[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, char[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(int[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(int[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(int[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, int[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, int[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(long[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(long[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(long[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, long[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, long[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(float[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(float[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(float[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, float[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, float[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(double[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(double[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(double[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, double[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, double[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }

  /** {@return a new stream-ordered buffer that holds a copy of the array} */
  public DeviceBuffer upload(boolean[] from) {
    return allocateAndWrite(HostRange.of(from));
  }

  /** Copies an array to the device. It has been read when this returns. */
  public void copy(boolean[] from, CudaMemory to) {
    write(HostRange.of(from), to);
  }

  /** Copies {@code length} elements to the device. They have been read when this returns. */
  public void copy(boolean[] from, int offset, int length, CudaMemory to) {
    write(HostRange.of(from, offset, length), to);
  }

  /** Copies all of {@code from} to the start of an array, and waits for it. */
  public void copy(CudaMemory from, boolean[] to) {
    read(from, HostRange.of(to));
  }

  /** Copies all of {@code from} into {@code length} elements of an array, and waits for it. */
  public void copy(CudaMemory from, boolean[] to, int offset, int length) {
    read(from, HostRange.of(to, offset, length));
  }
}
