package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.testing.Kernels;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("every-jdk")
class ExampleTest {
  @Test
  void closingTheContextReleasesAllThatTheFirstExampleMade() {
    float[] xs = {1, 2, 3};
    float[] ys = {10, 20, 30};
    try (CudaContext gpu = CudaContext.builder(0).name("example").open()) {
      CudaStream stream = gpu.stream();
      Kernel saxpy = Kernels.load(gpu).kernel("saxpy");
      DeviceBuffer x = stream.upload(xs);
      DeviceBuffer y = stream.upload(ys);
      stream.launch(saxpy, LaunchConfig.covering(xs.length), xs.length, 2f, x, y);
      stream.copy(y, ys);
    }
    assertThat(ys).containsExactly(12, 24, 36);
    assertThat(Cleat.liveResources()).noneMatch(live -> live.context().equals("example"));
  }
}
