package dev.cleat.testing;

import dev.cleat.CudaContext;
import dev.cleat.CudaModule;
import java.nio.file.Path;

/** The module built from src/test/cuda/kernels.cu. */
public final class Kernels {
  private Kernels() {}

  /** Its file as "ptx", "fatbin", or "cubin" for compute capability 9.0. */
  public static Path file(String format) {
    return Path.of(System.getProperty("cleat.test.dir"), "kernels." + format);
  }

  /** The module built from src/test/cuda/sampling.cu. */
  public static CudaModule loadSampling(CudaContext gpu) {
    return gpu.loadModule(file("ptx").resolveSibling("sampling.ptx"));
  }

  public static CudaModule load(CudaContext gpu) {
    return gpu.loadModule(file("ptx"));
  }
}
