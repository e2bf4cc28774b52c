package dev.cleat;

/**
 * One side of a copy: a buffer, rows of one, an array or a region of one. Work on the same bytes
 * runs in the order of its calls, on whichever streams.
 */
public sealed interface CudaMemory permits CudaBuffer, BufferRows, CudaArray, ArrayRegion {
  /** {@return the size in bytes, without any gaps} */
  long size();
}
