package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.cleat.testing.Kernels;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Finding out who holds what. Under the JUnit extension, every site is recorded. */
class LiveResourcesTest extends GpuTestBase {
  private static List<LiveResource> of(String context) {
    return Cleat.liveResources().stream().filter(live -> live.context().equals(context)).toList();
  }

  @Test
  void everyOpenResourceIsListedOldestFirstAndNoViewIs() throws InterruptedException {
    long began = System.nanoTime();
    CudaContext listed = keep(CudaContext.builder(0).name("listed").open());
    DeviceBuffer device = keep(listed.stream().upload(new long[3]));
    keep(listed.allocatePinned(7)).slice(0, 1);
    keep(keep(listed.newStream()).capture(() -> {}));
    keep(listed.newEvent());
    CudaModule code = keep(Kernels.load(listed));
    code.kernel("add");
    code.global("counter");
    listed.allocate(99).close();
    Thread.sleep(5);

    List<LiveResource> live = of("listed");
    assertThat(live)
        .extracting(LiveResource::kind, LiveResource::size)
        .containsExactly(
            tuple("CudaContext", 0L),
            tuple("DeviceBuffer", 24L),
            tuple("PinnedBuffer", 7L),
            tuple("CudaStream", 0L),
            tuple("CudaGraph", 0L),
            tuple("CudaEvent", 0L),
            tuple("CudaModule", 0L));
    Duration longest = Duration.ofNanos(System.nanoTime() - began);
    for (LiveResource each : live) {
      assertThat(each.age()).isBetween(Duration.ofMillis(5), longest);
      assertThat(each.site().get(0).getFileName()).isIn("LiveResourcesTest.java", "Kernels.java");
    }
    assertThat(live.get(1).toString())
        .startsWith("DeviceBuffer of 24 bytes in context \"listed\", made at ")
        .contains("everyOpenResourceIsListed", "ms old");

    device.close();
    assertThat(of("listed")).hasSize(6);
    assertThat(live.get(1).size()).as("in the earlier list").isEqualTo(24);
  }

  @Test
  void arraysAndOtherMemoryNameTheProgramsOwnLine() {
    CudaContext images = keep(CudaContext.builder(0).name("images").open());
    keep(images.allocateArray(TexelFormat.UINT8, Dim3.of(2, 2)));
    keep(images.allocateManaged(4));
    keep(images.pin(ByteBuffer.allocateDirect(4)));
    assertThat(of("images"))
        .hasSize(4)
        .allMatch(each -> "LiveResourcesTest.java".equals(each.site().get(0).getFileName()));
  }

  @Test
  void runningOutOfMemoryNamesTheLargestHoldersFirst() {
    CudaContext full = keep(CudaContext.builder(0).name("full").deviceMemoryLimit(1000).open());
    holdOne(full);
    holdMany(full);
    keep(full.allocatePinned(5000));
    String site = " of context \"full\", made at dev.cleat.LiveResourcesTest.";
    for (long size : new long[] {200, 2000}) {
      assertThatThrownBy(() -> full.allocate(size))
          .isInstanceOf(CudaOutOfMemoryException.class)
          .message()
          .containsSubsequence(
              "largest holders",
              "600 bytes in 6 buffers" + site + "holdMany(",
              "300 bytes in 1 buffer",
              site + "holdOne(")
          .doesNotContain("5000 bytes in");
    }
  }

  @Test
  void theHoldersOfPinnedMemoryAreThoseOfTheSameContext() {
    keep(gpu.allocatePinned(5000));
    CudaContext full = keep(CudaContext.builder(0).name("full").pinnedMemoryLimit(10).open());
    keep(full.allocatePinned(10));
    assertThatThrownBy(() -> full.allocatePinned(1))
        .hasMessageContainingAll("10 bytes in 1 buffer", "theHoldersOfPinnedMemory")
        .hasMessageNotContaining("5000 bytes in");
  }

  private void holdOne(CudaContext context) {
    keep(context.allocate(300));
  }

  private void holdMany(CudaContext context) {
    for (int i = 0; i < 6; i++) {
      keep(context.stream().allocate(100));
    }
  }
}
