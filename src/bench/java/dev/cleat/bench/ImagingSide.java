package dev.cleat.bench;

import dev.cleat.Dim3;

/** The tasks on volumes and on parts of images. Each copy ends with a wait. */
interface ImagingSide extends Side {
  /** Rows at the same place in the pinned buffer and in a slot. All but the count are in bytes. */
  record Crop(long offset, long rowBytes, long rows, long pitch) {}

  /** Allocates a CUDA array of 16-bit texels, and takes a range as the data to upload to it. */
  void allocateVolume(Dim3 extent, short[] from, int offset);

  void uploadVolume();

  void downloadVolume(short[] to);

  /** Copies rows of the pinned buffer to a slot or back. */
  void copyCrop(int slot, Crop crop, boolean upload);
}
