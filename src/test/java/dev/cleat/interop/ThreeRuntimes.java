package dev.cleat.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.CudaContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Cleat's Java API, the presets on the drop-in, and a library with NVIDIA's runtime inside it. */
final class ThreeRuntimes {
  private ThreeRuntimes() {}

  static void startCleat() {
    CudaContext.open(0).close();
  }

  static void shareMemoryAndStreams() throws IOException {
    PresetsProgram.main(new String[0]);
    startCleat();
    // Each library is mapped once from its start.
    assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
        .filteredOn(line -> line.contains("libcleat.so") && line.contains(" r--p 00000000 "))
        .hasSize(1);
  }
}
