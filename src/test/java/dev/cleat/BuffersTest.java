package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.testing.Stall;
import java.time.Duration;
import java.util.List;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

class BuffersTest extends GpuTestBase {
  private List<LongFunction<AutoCloseable>> everyAllocator() {
    return List.of(
        gpu::allocate,
        stream::allocate,
        gpu::allocatePinned,
        size -> gpu.allocatePinned(size, Duration.ofDays(1)));
  }

  @Test
  void aNegativeSizeIsRefused() {
    for (LongFunction<AutoCloseable> allocator : everyAllocator()) {
      assertRefused(() -> allocator.apply(-1), "negative: -1");
      assertRefused(() -> allocator.apply(Long.MIN_VALUE), "negative");
    }
    assertRefused(() -> gpu.allocatePinned(1, Duration.ofNanos(-1)), "wait is negative");
  }

  @Test
  void aSizeThatNoMachineHasIsRefusedWithTheFigures() {
    for (LongFunction<AutoCloseable> allocator : everyAllocator()) {
      for (long size : new long[] {1L << 50, Long.MAX_VALUE - 255, Long.MAX_VALUE}) {
        assertOutOfMemory(() -> allocator.apply(size), size + " bytes", "Limit:", "live:");
      }
    }
  }

  @Test
  void aHugePinnedRequestUnderNoLimitIsRefusedToo() {
    CudaContext unbounded = keep(CudaContext.builder(0).pinnedMemoryLimit(Long.MAX_VALUE).open());
    assertOutOfMemory(() -> unbounded.allocatePinned(Long.MAX_VALUE), Long.MAX_VALUE + " bytes");
  }

  @Test
  void emptyBuffersCanBeSlicedFilledCopiedAndPassedToKernels() {
    DeviceBuffer empty = keep(gpu.allocate(0));
    PinnedBuffer pinned = keep(gpu.allocatePinned(0));
    DeviceBuffer full = upload(1, 2);
    stream.fillInts(empty, 9);
    stream.fillBytes(full.slice(8, 0), (byte) 9);
    stream.copy(empty.slice(0, 0), full);
    stream.copy(empty, pinned);
    stream.copy(pinned, full);
    stream.launch(module.kernel("add"), ONE, empty, pinned, 0, 9);
    assertThat(ints(full)).containsExactly(1, 2);
    assertThat(pinned.asByteBuffer().capacity()).isZero();
  }

  @Test
  void slicesOfSlicesShareTheirParentsMemory() {
    DeviceBuffer buffer = upload(0, 1, 2, 3, 4, 5);
    DeviceBuffer inner = buffer.slice(4, 16).slice(4, 8);
    stream.fillInts(inner, -1);
    assertThat(inner.size()).isEqualTo(8);
    assertThat(inner).hasToString("DeviceBuffer of 8 bytes");
    assertThat(ints(buffer)).containsExactly(0, 1, -1, -1, 4, 5);
  }

  @Test
  void aSliceOutsideItsParentIsRefusedEvenWhenTheSumOverflows() {
    DeviceBuffer device = keep(gpu.allocate(64)).slice(8, 16);
    PinnedBuffer pinned = keep(gpu.allocatePinned(64)).slice(8, 16);
    long[][] ranges = {
      {-1, 1}, {0, -1}, {0, 17}, {17, 0}, {1, Long.MAX_VALUE}, {Long.MAX_VALUE, Long.MAX_VALUE}
    };
    for (long[] range : ranges) {
      assertOutside(() -> device.slice(range[0], range[1]), "length 16");
      assertOutside(() -> pinned.slice(range[0], range[1]), "length 16");
    }
  }

  @Test
  void closingASliceDoesNothingAndClosingItsParentEndsIt() {
    DeviceBuffer parent = upload(1, 2);
    DeviceBuffer slice = parent.slice(4, 4);
    slice.close();
    assertThat(ints(slice)).containsExactly(2);
    parent.close();
    assertClosed(() -> ints(slice), "buffer");
  }

  @Test
  void everyUseOfAClosedBufferSaysSo() {
    DeviceBuffer open = upload(1);
    PinnedBuffer pinned = keep(gpu.allocatePinned(4));
    DeviceBuffer closed = stream.allocate(4);
    closed.close();
    // This takes over the closed one's memory, and must not be reached through it.
    DeviceBuffer heir = upload(5);
    closed.close();
    assertClosed(() -> stream.copy(closed, open), "buffer");
    assertClosed(() -> stream.copy(open, closed), "buffer");
    assertClosed(() -> stream.copy(closed, pinned), "buffer");
    assertClosed(() -> stream.copy(pinned, closed), "buffer");
    assertClosed(() -> stream.copy(closed, new int[1]), "buffer");
    assertClosed(() -> stream.copy(new int[1], closed), "buffer");
    assertClosed(() -> stream.fillBytes(closed, (byte) 0), "buffer");
    assertClosed(() -> stream.fillInts(closed.slice(0, 0), 0), "buffer");
    assertThat(closed.size()).isEqualTo(4);
    assertThat(ints(heir)).containsExactly(5);
  }

  @Test
  void fillsSetExactlyTheirRange() {
    DeviceBuffer buffer = keep(stream.upload(new byte[12]));
    stream.fillBytes(buffer.slice(1, 2), (byte) -3);
    stream.fillInts(buffer.slice(4, 4), 0x80030201);
    assertThat(bytes(buffer)).containsExactly(0, -3, -3, 0, 1, 2, 3, -128, 0, 0, 0, 0);
  }

  @Test
  void aFillOfIntsThatIsNotAlignedIsRefused() {
    DeviceBuffer buffer = upload(1, 2, 3);
    assertRefused(() -> stream.fillInts(buffer.slice(2, 4), 0), "multiples of 4", "2 bytes past");
    assertRefused(() -> stream.fillInts(buffer.slice(0, 6), 0), "multiples of 4", "has 6 bytes");
    assertThat(ints(buffer)).containsExactly(1, 2, 3);
  }

  @Test
  void aCopyTakesTheWholeSourceAndRefusesASmallerTarget() {
    DeviceBuffer small = upload(8, 9);
    DeviceBuffer large = upload(1, 2, 3);
    PinnedBuffer pinned = keep(gpu.allocatePinned(10));
    assertRefused(() -> stream.copy(large, small), "has 12 bytes", "only 8");
    assertRefused(() -> stream.copy(large, pinned), "has 12 bytes", "only 10");
    assertRefused(() -> stream.copy(pinned, small), "has 10 bytes", "only 8");
    stream.copy(small, large);
    assertThat(ints(large)).containsExactly(8, 9, 3);
  }

  @Test
  void aCopyWithinOneBufferMayTouchButNotOverlap() {
    DeviceBuffer buffer = upload(1, 2, 3, 4);
    assertRefused(() -> stream.copy(buffer, buffer), "overlap");
    assertRefused(() -> stream.copy(buffer.slice(0, 8), buffer.slice(7, 8)), "overlap");
    assertRefused(() -> stream.copy(buffer.slice(7, 8), buffer), "overlap");
    stream.copy(buffer.slice(8, 8), buffer);
    assertThat(ints(buffer)).containsExactly(3, 4, 3, 4);
  }

  @Test
  void anUploadHasReadItsArrayWhenItReturnsThoughTheStreamIsBusy() {
    int[] values = {1, 2, 3};
    DeviceBuffer buffer;
    try (Stall stall = stall(stream)) {
      buffer = upload(values);
      values[1] = -1;
    }
    assertThat(ints(buffer)).containsExactly(1, 2, 3);
  }
}
