package dev.cleat.examples.saxpy;

import static java.util.Objects.requireNonNull;

import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Kernel;
import dev.cleat.LaunchConfig;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** The smallest whole program. */
public final class Saxpy {
  private Saxpy() {}

  /** Prints [12.0, 24.0, 36.0]. */
  public static void main(String[] args) throws IOException {
    float[] xs = {1, 2, 3};
    float[] ys = {10, 20, 30};
    try (InputStream ptx = requireNonNull(Saxpy.class.getResourceAsStream("/saxpy.ptx"));
        CudaContext gpu = CudaContext.open(0)) {
      CudaStream stream = gpu.stream();
      Kernel saxpy = gpu.loadModule(ptx.readAllBytes()).kernel("saxpy");
      DeviceBuffer x = stream.upload(xs);
      DeviceBuffer y = stream.upload(ys);
      stream.launch(saxpy, LaunchConfig.covering(xs.length), xs.length, 2f, x, y);
      stream.copy(y, ys);
    }
    System.out.println(Arrays.toString(ys));
  }
}
