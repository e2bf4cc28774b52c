package dev.cleat.examples.jni;

import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.PinnedBuffer;
import org.jspecify.annotations.NullMarked;

/** A C++ object that shares a stream and two buffers with Java. */
@NullMarked
public final class Scaler implements AutoCloseable {
  static {
    System.loadLibrary("scaler");
  }

  private long pointer;

  /** Keeps all three until it is closed, whatever the caller does with them. */
  public Scaler(CudaStream stream, DeviceBuffer values, PinnedBuffer result) {
    pointer = create(stream, values, result);
  }

  /**
   * Multiplies the ints where they are, copies them to the pinned buffer, and returns their sum.
   */
  public synchronized long scaleAndSum(int factor) {
    if (pointer == 0) {
      throw new IllegalStateException("The scaler is closed.");
    }
    return run(pointer, factor);
  }

  @Override
  public synchronized void close() {
    destroy(pointer);
    pointer = 0;
  }

  /** Prints 60 and then 120. */
  public static void main(String[] args) {
    try (CudaContext gpu = CudaContext.open(0)) {
      Scaler scaler;
      try (DeviceBuffer values = gpu.stream().upload(new int[] {1, 2, 3});
          PinnedBuffer result = gpu.allocatePinned(values.size())) {
        scaler = new Scaler(gpu.stream(), values, result);
      } // Java has let go of the buffers, and C++ has not.
      try (scaler) {
        System.out.println(scaler.scaleAndSum(10));
        System.out.println(scaler.scaleAndSum(2));
      }
    }
  }

  private static native long create(CudaStream stream, DeviceBuffer values, PinnedBuffer result);

  private static native long run(long scaler, int factor);

  private static native void destroy(long scaler);
}
