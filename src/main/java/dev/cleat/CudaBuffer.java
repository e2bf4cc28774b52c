package dev.cleat;

/** Memory that a GPU can use. */
public sealed interface CudaBuffer extends AutoCloseable permits DeviceBuffer, PinnedBuffer {
  /** {@return the size in bytes} */
  long size();

  @Override
  void close();
}
