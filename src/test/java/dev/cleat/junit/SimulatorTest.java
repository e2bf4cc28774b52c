package dev.cleat.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.cleat.Cleat;
import dev.cleat.CudaContext;
import dev.cleat.CudaDevice;
import dev.cleat.CudaException;
import dev.cleat.CudaScope;
import dev.cleat.CudaUnavailableException;
import dev.cleat.DeviceBuffer;
import dev.cleat.testing.ChildJvm;
import org.junit.jupiter.api.Test;

class SimulatorTest {
  @Test
  void theControlsCountConfigureAndFailTheSimulatedDriver() throws Exception {
    // They act on the whole process.
    new ChildJvm(SimulatorTest.class).options("-Dcleat.driver=sim").run().expect(0);
  }

  @Test
  void onAGpuTheControlsSayHowToSelectTheSimulator() {
    assumeFalse(Simulator.isActive(), "This needs NVIDIA's driver.");
    String remedy = "CLEAT_DRIVER=sim";
    assertThatIllegalStateException()
        .isThrownBy(() -> Simulator.get("objects"))
        .withMessageContaining(remedy);
    assertThatIllegalStateException()
        .isThrownBy(() -> Simulator.set("devices", 2))
        .withMessageContaining(remedy);
    assertThatIllegalStateException()
        .isThrownBy(() -> Simulator.fail("*", 1, 999))
        .withMessageContaining(remedy);
  }

  public static void main(String[] args) {
    assertThat(Simulator.isActive()).isTrue();
    checkSettings();
    checkCounters();
    checkFailures();
    checkRefusals();
  }

  private static void checkSettings() {
    Simulator.set("devices", 3);
    Simulator.set("memory", 256 << 20);
    assertThat(Simulator.get("devices")).isEqualTo(3);
    assertThat(CudaDevice.list()).hasSize(3).extracting(CudaDevice::uuid).doesNotHaveDuplicates();
    assertThat(CudaDevice.of(2).totalMemory()).isEqualTo(256 << 20);

    Simulator.set("compute-mode", 2);
    assertThat(Cleat.isAvailable()).isFalse();
    assertThatThrownBy(() -> CudaContext.open(0)).isInstanceOf(CudaUnavailableException.class);
    Simulator.set("compute-mode", 0);
    assertThat(Cleat.isAvailable()).isTrue();
  }

  private static void checkCounters() {
    assertThat(Simulator.get("objects")).isZero();
    try (CudaContext gpu = CudaContext.open(1)) {
      assertThat(Simulator.get("contexts")).isEqualTo(1);
      long streams = Simulator.get("streams");
      long creations = Simulator.get("calls:cuStreamCreate");
      try (CudaScope scope = new CudaScope()) {
        scope.add(gpu.newStream());
        scope.add(gpu.allocate(1 << 20));
        assertThat(Simulator.get("streams")).isEqualTo(streams + 1);
        assertThat(Simulator.get("calls:cuStreamCreate")).isEqualTo(creations + 1);
        assertThat(Simulator.get("device-bytes")).isGreaterThanOrEqualTo(1 << 20);
      }
    }
    assertThat(Simulator.get("objects")).isZero();
    assertThat(Simulator.get("device-bytes")).isZero();
  }

  private static void checkFailures() {
    try (CudaContext gpu = CudaContext.open(0);
        DeviceBuffer buffer = gpu.allocate(4)) {
      Simulator.fail("cuMemsetD32Async", 2, 1);
      gpu.stream().fillInts(buffer, 1);
      assertThatThrownBy(() -> gpu.stream().fillInts(buffer, 2))
          .isInstanceOfSatisfying(CudaException.class, e -> assertThat(e.code()).isEqualTo(1))
          .hasMessageContaining("cuMemsetD32Async failed with CUDA_ERROR_INVALID_VALUE");
      int[] found = new int[1];
      gpu.stream().copy(buffer, found);
      assertThat(found).as("the failed call did nothing").containsExactly(1);

      Simulator.fail("*", 1, 999);
      Simulator.fail("*", 0, 0);
      gpu.stream().fillInts(buffer, 3);
      gpu.stream().copy(buffer, found);
      assertThat(found).containsExactly(3);
    }
  }

  private static void checkRefusals() {
    assertRefused(() -> Simulator.get("widgets"), "widgets");
    assertRefused(() -> Simulator.get("calls:cuNothing"), "cuNothing");
    assertRefused(() -> Simulator.set("objects", 0), "objects");
    assertRefused(() -> Simulator.set("devices", -1), "devices to -1");
    assertRefused(() -> Simulator.fail("cuNothing", 1, 999), "cuNothing");
    assertRefused(() -> Simulator.fail("cuLaunchKernel", -5, 999), "-5");
    assertRefused(() -> Simulator.fail("cuLaunchKernel", 1, 0), "status");
    assertRefused(() -> Simulator.fail("cuLaunchKernel", 1, 1000), "1000");
    assertThat(Simulator.get("pending-failure")).isZero();
  }

  private static void assertRefused(Runnable call, String cause) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(cause);
  }
}
