package dev.cleat.bench;

/** The functions of plain.cpp. Those that call the driver return its status. */
final class Native {
  static {
    System.load(Side.file("libplain.so").toString());
  }

  private Native() {}

  static native int allocateAndFree(long stream, long size, int times);

  static native int launch(long stream, long kernel, long total, long step, int factor, int times);

  static native int takeTurns(long kernel, long total, long step, int factor, int times);

  static native int pipeline(long kernel, long device, long host, long size, int slices);

  static native int replay(long stream, long graph, int times);

  static native int copy(long stream, long device, long host, long size, boolean upload);

  static native int copyRows(
      long stream, long device, long host, long rowBytes, long rows, long pitch, boolean upload);

  static native int copyVolume(
      long array, long host, long rowBytes, long rows, long planes, boolean upload);

  /** The processor time of all this process's threads. Java's own figure counts in ticks. */
  static native long cpuNanos();
}
