package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cleat.junit.Simulator;
import dev.cleat.testing.ChildJvm;
import dev.cleat.testing.Kernels;
import org.junit.jupiter.api.Test;

/** Offsets past 2 and 4 GiB. The simulator commits only the pages that are touched. */
class LargeBuffersTest {
  private static final long GIB = 1L << 30;
  private static final long SIZE = 5 * GIB;
  private static final long[] BORDERS = {8, 2 * GIB, 4 * GIB, SIZE - 8};

  @Test
  void markersOnBothSidesOfTwoAndFourGibibytesKeepTheirPlaces() throws Exception {
    assumeTrue(
        Simulator.isActive() || CudaDevice.of(0).totalMemory() > 2 * SIZE,
        "The device is too small for a buffer of 5 GiB.");
    new ChildJvm(LargeBuffersTest.class).environment("CLEAT_SIM_MEMORY", "16G").run().expect(0);
  }

  public static void main(String[] args) {
    try (CudaContext gpu = CudaContext.builder(0).pinnedMemoryLimit(SIZE).open()) {
      CudaStream stream = gpu.stream();
      Kernel add = Kernels.load(gpu).kernel("add");
      DeviceBuffer device = stream.allocate(SIZE);
      PinnedBuffer pinned = gpu.allocatePinned(SIZE);
      assertThat(gpu.memoryStats().deviceLiveBytes()).isEqualTo(SIZE);
      assertThat(gpu.memoryStats().pinnedLiveBytes()).isEqualTo(SIZE);

      for (int i = 0; i < BORDERS.length; i++) {
        long at = BORDERS[i] - 8;
        pinned.put(at, new int[] {i, 10 + i, 0, 0});
        stream.copy(pinned.slice(at, 8), device.slice(at + 4, 8));
        stream.fillInts(device.slice(at, 4), 20 + i);
        stream.launch(
            add, LaunchConfig.of(1, 1), pinned.slice(at, 4), device.slice(at + 12, 4), 1, 30);
      }
      // Moving 5 GiB would take the simulator that much of the machine's memory.
      if (!Simulator.isActive()) {
        stream.copy(device, pinned);
        stream.fillBytes(device, (byte) -1);
        expect(stream, device.slice(SIZE - 4, 4), -1);
        stream.copy(pinned, device);
      }
      for (int i = 0; i < BORDERS.length; i++) {
        long at = BORDERS[i] - 8;
        expect(stream, device.slice(at, 16), 20 + i, i, 10 + i, 30 + i);
        stream.copy(device.slice(at, 16), pinned.slice(at, 16));
        stream.synchronize();
        assertThat(pinned.slice(at, 16).asByteBuffer().getInt(8)).isEqualTo(10 + i);
      }

      assertThatThrownBy(pinned::asByteBuffer)
          .isInstanceOf(UnsupportedOperationException.class)
          .hasMessageContainingAll(SIZE + " bytes", "slices");
      assertThat(
              pinned
                  .slice(2 * GIB + 1, Integer.MAX_VALUE)
                  .asByteBuffer()
                  .getInt(Integer.MAX_VALUE - 4))
          .isEqualTo(2);
      GpuTestBase.assertRefused(() -> stream.copy(device, new byte[16]), SIZE + " bytes");
      GpuTestBase.assertRefused(
          () -> stream.copy(device.slice(0, 4 * GIB + 4), new int[1]), "only 4");
    }
  }

  private static void expect(CudaStream stream, DeviceBuffer buffer, int... expected) {
    int[] found = new int[expected.length];
    stream.copy(buffer, found);
    assertThat(found).containsExactly(expected);
  }
}
