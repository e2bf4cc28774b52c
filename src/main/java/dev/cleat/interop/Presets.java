package dev.cleat.interop;

import dev.cleat.CudaUnavailableException;
import dev.cleat.internal.NativeLoader;

/** Runs code written for the JavaCPP CUDA presets on Cleat's runtime, in place of NVIDIA's. */
public final class Presets {
  private static boolean switched;

  private Presets() {}

  /**
   * Makes Cleat's {@code libcudart.so.13} the one that {@code org.bytedeco.cuda} uses, for the
   * whole process and for good. Call it before the first use of any class of the presets. Calling
   * it again does nothing. It loads no preset and starts no GPU.
   *
   * @throws IllegalStateException if the process already holds another {@code libcudart.so.13},
   *     another release of Cleat, or another driver than the one chosen
   * @throws CudaUnavailableException if there is no folder that native code can be loaded from
   */
  public static synchronized void useCleatRuntime() {
    if (switched) {
      return;
    }
    try {
      NativeLoader.loadLibrary("libcleat_carrier.so");
    } catch (UnsatisfiedLinkError e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
    switched = true;
  }
}
