package dev.cleat;

import static dev.cleat.TexelFormat.FLOAT32;
import static dev.cleat.TexelFormat.INT32;
import static dev.cleat.TexelFormat.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cleat.junit.Simulator;
import dev.cleat.testing.Await;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CudaArrayTest extends GpuTestBase {
  @ParameterizedTest
  @CsvSource({
    "ONE_D,5,1,1",
    "TWO_D,5,3,1",
    "THREE_D,5,3,2",
    "LAYERED_1D,5,1,3",
    "LAYERED_2D,5,3,2"
  })
  void everyFormatKeepsItsBytesInEveryLayout(ArrayLayout layout, int x, int y, int z) {
    for (TexelFormat type :
        List.of(
            UINT8,
            TexelFormat.INT8,
            TexelFormat.UINT16,
            TexelFormat.INT16,
            TexelFormat.UINT32,
            INT32,
            TexelFormat.FLOAT16,
            FLOAT32)) {
      for (int channels : new int[] {1, 2, 4}) {
        TexelFormat format = type.withChannels(channels);
        try (CudaArray array = gpu.allocateArray(format, Dim3.of(x, y, z), layout)) {
          byte[] texels = noise(x * y * z * format.size());
          stream.copy(texels, array);
          assertThat(bytes(array)).as("%s", array).isEqualTo(texels);
        }
      }
    }
  }

  @Test
  void theLayoutFollowsFromTheExtent() {
    assertThat(List.of(Dim3.of(4), Dim3.of(1, 4), Dim3.of(1, 1, 4)))
        .map(extent -> keep(gpu.allocateArray(UINT8, extent)).layout())
        .containsExactly(ArrayLayout.ONE_D, ArrayLayout.TWO_D, ArrayLayout.THREE_D);
  }

  @Test
  void aRegionIsAViewOfItsTexels() {
    CudaArray array = keep(gpu.allocateArray(INT32, Dim3.of(3, 2, 2)));
    stream.copy(new int[] {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, array);
    ArrayRegion region = array.region(1, 1, 0, Dim3.of(2, 1, 2));
    assertThat(ints(region)).containsExactly(4, 5, 10, 11);
    array.readOnly().close();
    assertThat(ints(array.readOnly().region(0, 0, 1, Dim3.of(1)))).containsExactly(6);
    array.close();
    assertClosed(() -> ints(region), "array");
  }

  @Test
  void badShapesAreRefusedWithTheLimit() {
    assertRefused(() -> UINT8.withChannels(3), "1, 2 or 4", "not 3");
    assertRefused(() -> gpu.allocateArray(UINT8, Dim3.of(4, 0)), "from 1x1x1", "4x0x1");
    assertRefused(() -> gpu.allocateArray(UINT8, Dim3.of(2, 2, 16385)), "16384x16384x16384");
    int most = Integer.MAX_VALUE;
    assertRefused(() -> gpu.allocateArray(FLOAT32, Dim3.of(most, most, most)), "3D array");
    assertRefused(
        () -> gpu.allocateArray(UINT8, Dim3.of(2, 2, 2), ArrayLayout.LAYERED_1D), "32768x1x2048");
    assertOutOfMemory(
        () -> gpu.allocateArray(FLOAT32.withChannels(4), Dim3.of(16384, 16384, 16384)),
        "The device has");

    CudaArray array = keep(gpu.allocateArray(UINT8, Dim3.of(4, 3, 2)));
    assertOutside(() -> array.region(1, 0, 0, Dim3.of(4)), "4x1x1", "(1, 0, 0)", "4x3x2");
    assertOutside(() -> array.region(0, -1, 0, Dim3.of(1)), "(0, -1, 0)");
    assertOutside(() -> array.region(0, 0, most, Dim3.of(1, 1, most)), "4x3x2");
  }

  @Test
  void theLimitCountsThePaddingOfAThinArray() {
    CudaContext small = keep(CudaContext.builder(0).deviceMemoryLimit(1 << 20).open());
    assertOutOfMemory(() -> small.allocateArray(UINT8, Dim3.of(1, 1, 16384)), "padding", "8");
  }

  @Test
  void closedArraysAreUsedAgainAndTrimGivesThemBack() {
    assumeTrue(Simulator.isActive(), "Only the simulator counts calls.");
    gpu.trim();
    long made = Simulator.get("calls:cuArray3DCreate");
    for (int i = 0; i < 20; i++) {
      gpu.allocateArray(UINT8, Dim3.of(64, 64)).close();
      Await.until("it is back", () -> gpu.memoryStats().deviceCachedBytes() == 0);
    }
    assertThat(Simulator.get("calls:cuArray3DCreate") - made).isOne();
    gpu.trim();
    assertThat(Simulator.get("arrays")).isZero();
  }

  @Test
  void onlySoManyAreKept() {
    assumeTrue(Simulator.isActive(), "Only the simulator counts arrays.");
    for (int width = 1; width <= 1500; width++) {
      gpu.allocateArray(UINT8, Dim3.of(width)).close();
    }
    Await.until("the oldest have gone", () -> Simulator.get("arrays") <= 1024);
    gpu.trim();
  }

  @Test
  void aBorrowGivesTheDriversArray() {
    CudaArray first = keep(gpu.allocateArray(UINT8, Dim3.of(4)));
    CudaArray second = keep(gpu.allocateArray(UINT8, Dim3.of(4)));
    try (CudaBorrow raw = stream.borrow(first, second.readOnly())) {
      assertThat(raw.array(first)).isNotZero().isNotEqualTo(raw.array(second));
    }
    assertRefused(() -> stream.borrow(first.region(0, 0, 0, Dim3.of(1))), "ArrayRegion");
  }
}
