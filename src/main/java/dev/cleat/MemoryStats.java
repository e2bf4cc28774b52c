package dev.cleat;

/**
 * A context's use of memory at one moment, in the bytes that were asked for. Staging memory and the
 * driver's rounding are left out. Arrays and managed memory count as device memory.
 *
 * <p>Live bytes belong to buffers that are open, or that a graph or a {@code ByteBuffer} still
 * holds. Cached bytes have been closed, and are kept for reuse or still needed by queued work. A
 * limit bounds their sum, and counts the rounding too.
 */
public final class MemoryStats {
  private final long deviceLiveBytes;
  private final long deviceCachedBytes;
  private final long devicePeakBytes;
  private final long pinnedLiveBytes;
  private final long pinnedCachedBytes;
  private final long pinnedPeakBytes;

  MemoryStats(long[] figures) {
    deviceLiveBytes = figures[0];
    deviceCachedBytes = figures[1];
    devicePeakBytes = figures[2];
    pinnedLiveBytes = figures[3];
    pinnedCachedBytes = figures[4];
    pinnedPeakBytes = figures[5];
  }

  /** {@return the live device memory} */
  public long deviceLiveBytes() {
    return deviceLiveBytes;
  }

  /** {@return the cached device memory} */
  public long deviceCachedBytes() {
    return deviceCachedBytes;
  }

  /** {@return the most device memory that has been live at once} */
  public long devicePeakBytes() {
    return devicePeakBytes;
  }

  /** {@return the live pinned memory} */
  public long pinnedLiveBytes() {
    return pinnedLiveBytes;
  }

  /** {@return the cached pinned memory} */
  public long pinnedCachedBytes() {
    return pinnedCachedBytes;
  }

  /** {@return the most pinned memory that has been live at once} */
  public long pinnedPeakBytes() {
    return pinnedPeakBytes;
  }

  @Override
  public String toString() {
    return "device: "
        + describe(deviceLiveBytes, deviceCachedBytes, devicePeakBytes)
        + "; pinned: "
        + describe(pinnedLiveBytes, pinnedCachedBytes, pinnedPeakBytes);
  }

  private static String describe(long live, long cached, long peak) {
    return live + " bytes live, " + cached + " cached, " + peak + " at the peak";
  }
}
