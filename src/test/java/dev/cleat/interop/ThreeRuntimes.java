package dev.cleat.interop;

import static dev.cleat.interop.PresetsProgram.check;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.bytedeco.cuda.global.cudart.cudaFree;
import static org.bytedeco.cuda.global.cudart.cudaMalloc;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyAsync;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyDeviceToDevice;

import dev.cleat.CudaBorrow;
import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Kernel;
import dev.cleat.LaunchConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.javacpp.Pointer;

/** Cleat's Java API, the presets on the drop-in, and a library with NVIDIA's runtime inside it. */
final class ThreeRuntimes {
  private ThreeRuntimes() {}

  private static native int fill(long address, int count, int value, long stream);

  static void startCleat() {
    CudaContext.open(0).close();
  }

  /** Each works in turn on one stream, with no wait between them. */
  static void shareMemoryAndStreams() throws IOException {
    Pointer fromPresets = new Pointer();
    check(cudaMalloc(fromPresets, 8));
    // NVIDIA's runtime cannot run on the simulator, where the library is on the drop-in instead.
    String library = PresetsTest.simulated() ? "libdropin_plugin.so" : "libdropin_static_plugin.so";
    System.load(Path.of(System.getProperty("cleat.test.dir"), library).toAbsolutePath().toString());

    int[] numbers = {1, 2, 3, 4};
    try (CudaContext gpu = CudaContext.open(0)) {
      CudaStream stream = gpu.stream();
      Kernel square = gpu.loadModule(PresetsProgram.SQUARE.getBytes(UTF_8)).kernel("square");
      DeviceBuffer fromCleat = stream.upload(numbers);
      try (CudaBorrow raw = stream.borrow(fromCleat)) {
        long cells = raw.address(fromCleat);
        CUstream_st queue = Presets.stream(raw);
        Pointer middle = Presets.pointer(raw, fromCleat.slice(4, 8));
        check(fill(fromPresets.address(), 2, 7, raw.stream()));
        check(cudaMemcpyAsync(middle, fromPresets, 8, cudaMemcpyDeviceToDevice, queue));
        check(fill(cells, 1, 5, raw.stream()));
      }
      stream.launch(square, LaunchConfig.of(1, 4), fromCleat);
      stream.copy(fromCleat, numbers);
    }
    check(cudaFree(fromPresets));
    assertThat(numbers).containsExactly(25, 49, 49, 16);

    // A library has one mapping that starts at the top of its file.
    assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
        .filteredOn(line -> line.contains("libcleat.so") && line.contains(" 00000000 "))
        .hasSize(1);
  }
}
