package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cleat.junit.Simulator;
import dev.cleat.testing.OtherLibrary;
import dev.cleat.testing.Stall;
import java.io.ByteArrayInputStream;
import java.nio.channels.Channels;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Work on the same bytes runs in the order of its calls, and other work does not wait. A stall that
 * runs out of time fails its test, so a wait beside one shows that nothing waited for it.
 */
class OrderTest extends GpuTestBase {
  private record Use(String name, boolean writes, BiConsumer<CudaStream, DeviceBuffer> queue) {}

  private CudaStream first;
  private CudaStream second;
  private Kernel add;
  private Kernel poke;
  private Kernel increment;

  @BeforeEach
  void findKernelsAndOpenStreams() {
    first = keep(gpu.newStream());
    second = keep(gpu.newStream());
    add = module.kernel("add");
    poke = module.kernel("poke");
    increment = module.kernel("increment");
    module.kernel("stall");
  }

  private DeviceBuffer scratch() {
    return keep(gpu.allocate(4));
  }

  private void replay(CudaStream on, Runnable work) {
    try (CudaGraph graph = on.capture(work)) {
      on.launch(graph);
    }
  }

  /** Each takes one int, and none blocks the host. */
  private List<Use> uses() {
    return List.of(
        new Use("a fill", true, (on, x) -> on.fillInts(x, 1)),
        new Use("an upload", true, (on, x) -> on.copy(new int[1], x)),
        new Use("a copy to it", true, (on, x) -> on.copy(scratch(), x)),
        new Use("a kernel", true, (on, x) -> on.launch(poke, ONE, x, 1)),
        new Use("a struct", true, (on, x) -> on.launch(increment, ONE, KernelStruct.of(x, 1))),
        new Use("a writing graph", true, (on, x) -> replay(on, () -> on.fillInts(x, 1))),
        new Use("a borrow", true, (on, x) -> on.borrow(x).close()),
        new Use("a copy from it", false, (on, x) -> on.copy(x, keep(gpu.allocatePinned(4)))),
        new Use("a reading kernel", false, (on, x) -> on.launch(add, ONE, x, scratch(), 1, 1)),
        new Use("a reading graph", false, (on, x) -> replay(on, () -> on.copy(x, scratch()))),
        new Use("a reading borrow", false, (on, x) -> on.borrow(x.readOnly()).close()),
        new Use(
            "a read-only field",
            false,
            (on, x) -> on.launch(increment, ONE, KernelStruct.of(x.readOnly(), 0))));
  }

  @Test
  void anOperationWaitsExactlyIfItOverlapsAndOneOfThemWrites() {
    DeviceBuffer whole = upload(0, 0);
    for (Use earlier : uses()) {
      for (Use later : uses()) {
        gpu.stream().synchronize();
        try (Stall unused = stall(first)) {
          earlier.queue().accept(first, whole.slice(0, 4));
          later.queue().accept(second, whole.slice(4, 4));
          second.synchronize();
          later.queue().accept(second, whole.slice(0, 4));
          if (earlier.writes() || later.writes()) {
            assertHeldUp(second.whenDone(), later.name() + " after " + earlier.name());
          } else {
            second.synchronize();
          }
        }
        first.synchronize();
        second.synchronize();
      }
    }
  }

  @Test
  void aWriterWaitsForEveryReader() {
    DeviceBuffer value = upload(1);
    DeviceBuffer early = scratch();
    try (Stall unused = stall(first)) {
      first.copy(value, early);
      second.copy(value, scratch());
      second.synchronize();
      stream.fillInts(value, 2);
      assertHeldUp(stream.whenDone(), "the fill");
    }
    assertThat(ints(early)).containsExactly(1);
  }

  @Test
  void aWaitCoversTheWorkThatItIsForAndNotWhatFollowed() {
    DeviceBuffer value = scratch();
    DeviceBuffer flags = upload(0, 0, 0);
    try (Stall unused = stall(first)) {
      first.fillInts(value, 7);
      first.launch(module.kernel("stall"), ONE, flags.unordered(), 20_000_000_000L);
    }
    assertThat(ints(value)).containsExactly(7);
    stream.fillInts(flags.unordered().slice(0, 4), 1);
    first.synchronize();
    assertThat(ints(flags)[2]).as("the second stall timed out").isZero();
  }

  @Test
  void largeCopiesOfJavaMemoryAreOrderedToo() {
    int[] values = IntStream.range(0, 1 << 17).toArray();
    DeviceBuffer buffer = keep(gpu.allocate(4L * values.length));
    DeviceBuffer before = keep(gpu.allocate(buffer.size()));
    int[] found = new int[values.length];
    CompletableFuture<Void> download;
    try (Stall unused = stall(first)) {
      first.fillInts(buffer, 1);
      first.copy(buffer, before);
      second.copy(values, buffer);
      download = CompletableFuture.runAsync(() -> stream.copy(buffer, found));
      assertHeldUp(download, "the download");
    }
    download.join();
    assertThat(found).isEqualTo(values);
    assertThat(ints(before)).containsOnly(1);
  }

  @Test
  void theHostWaitsOnlyForWhatConflictsWithIt() {
    PinnedBuffer pinned = keep(gpu.allocatePinned(12));
    pinned.put(0, new int[] {1, 2, 3});
    DeviceBuffer read = scratch();
    int[] found = new int[1];
    CompletableFuture<Void> put;
    CompletableFuture<Void> get;
    try (Stall unused = stall(first)) {
      first.copy(pinned.slice(0, 4), read);
      first.launch(poke, ONE, pinned.slice(4, 4), 20);
      pinned.get(0, found);
      pinned.put(8, new int[] {30});
      pinned.unordered().get(4, found);
      assertThat(found).containsExactly(2);
      put = CompletableFuture.runAsync(() -> pinned.put(0, new int[] {10}));
      get = CompletableFuture.runAsync(() -> pinned.get(4, found));
      assertHeldUp(CompletableFuture.anyOf(put, get), "the host");
    }
    CompletableFuture.allOf(put, get).join();
    assertThat(found).containsExactly(20);
    assertThat(ints(read)).containsExactly(1);
  }

  @Test
  void aKernelIsOrderedByTheVariablesThatItUsesAndNoOthers() {
    Kernel count = module.kernel("add_table_to_counter");
    Kernel lookUp = module.kernel("look_up");
    DeviceBuffer out = scratch();
    try (Stall unused = stall(first)) {
      first.launch(count, ONE, 0);
      second.launch(lookUp, ONE, 1, out);
      second.synchronize();
      second.fillInts(module.global("table"), 100);
      assertHeldUp(second.whenDone(), "the fill of the table");
      stream.launch(count, ONE, 0);
    }
    assertThat(ints(module.global("counter"))).containsExactly(41 + 2 + 100);
    assertThat(ints(out)).containsExactly(3);
  }

  @Test
  void wrappersOfTheSameMemoryAreOrderedEvenIfTheEarlierOneIsClosed() {
    long address;
    try (CudaBorrow unused = stream.borrow()) {
      address = OtherLibrary.allocate(8);
    }
    try (DeviceBuffer tail = gpu.wrapMemory(address + 4, 4)) {
      try (Stall unused = stall(first)) {
        try (DeviceBuffer whole = gpu.wrapMemory(address, 8)) {
          first.fillInts(whole, 1);
        }
        try (DeviceBuffer again = gpu.wrapMemory(address + 4, 4)) {
          second.launch(add, ONE, again, again, 1, 10);
        }
        assertHeldUp(second.whenDone(), "the kernel");
      }
      assertThat(ints(tail)).containsExactly(11);
    }
    try (CudaBorrow unused = stream.borrow()) {
      OtherLibrary.free(address);
    }
  }

  @Test
  void aWrapperOfCleatsOwnMemoryIsOrderedWithIt() {
    for (DeviceBuffer own : List.of(upload(0, 0, 0, 0), module.global("table"))) {
      DeviceBuffer wrapper;
      try (CudaBorrow raw = stream.borrow(own)) {
        wrapper = keep(gpu.wrapMemory(raw.address(own) + 4, 4));
      }
      try (Stall unused = stall(first)) {
        first.fillInts(own, 1);
        second.fillInts(wrapper, 2);
        assertHeldUp(second.whenDone(), "the wrapper's fill");
      }
      assertThat(ints(own)).containsExactly(1, 2, 1, 1);
    }
  }

  @Test
  void workOfAClosedStreamStillComesFirst() {
    DeviceBuffer value = upload(0);
    try (Stall unused = stall(first)) {
      first.fillInts(value, 1);
      first.close();
      second.launch(add, ONE, value, value, 1, 10);
      assertHeldUp(second.whenDone(), "the kernel");
    }
    assertThat(ints(value)).containsExactly(11);
  }

  @Test
  void workInsideABorrowsScopeFollowsWhatTheBorrowerHasQueued() {
    DeviceBuffer value = upload(0);
    DeviceBuffer copy = scratch();
    try (Stall unused = stall(first);
        CudaBorrow raw = first.borrow(value)) {
      OtherLibrary.write(raw.stream(), raw.address(value), 5);
      second.copy(value, copy);
      assertHeldUp(second.whenDone(), "the copy");
    }
    assertThat(ints(copy)).containsExactly(5);
  }

  @Test
  void aBorrowGivesNoAddressOutsideItsSlice() {
    DeviceBuffer whole = upload(1, 2);
    try (CudaBorrow raw = stream.borrow(whole.slice(4, 4))) {
      assertRefused(() -> raw.address(whole), "not passed to borrow");
    }
  }

  @Test
  void kernelsWorkTogetherThroughWhatIsLeftUnordered() {
    Kernel meet = module.kernel("meet");
    Kernel meetVolatile = module.kernel("meet_volatile");
    Kernel meetAtCounter = module.kernel("meet_at_counter").withUnorderedVariables();
    DeviceBuffer arrivals = upload(0, 0);
    DeviceBuffer met = upload(new int[6]);
    stream.synchronize();
    long slot = 0;
    for (CudaStream on : List.of(first, second)) {
      on.launch(meet, ONE, arrivals.unordered().slice(0, 4), met.slice(4 * slot++, 4));
      on.launch(meetVolatile, ONE, arrivals.slice(4, 4), met.slice(4 * slot++, 4));
      on.launch(meetAtCounter, ONE, met.slice(4 * slot++, 4));
    }
    assertThat(ints(met)).containsOnly(1);
  }

  @Test
  void theHostWaitsForAKernelThatTakesPinnedMemoryAsVolatile() {
    Kernel meetVolatile = module.kernel("meet_volatile");
    PinnedBuffer arrivals = keep(gpu.allocatePinned(4));
    arrivals.put(0, new int[] {1});
    int[] found = new int[1];
    CompletableFuture<Void> get;
    try (Stall unused = stall(first)) {
      first.launch(meetVolatile, ONE, arrivals, scratch());
      get = CompletableFuture.runAsync(() -> arrivals.get(0, found));
      assertHeldUp(get, "the host");
    }
    get.join();
    assertThat(found).containsExactly(2);
  }

  @Test
  void callsThatRaceTakeTurns() {
    DeviceBuffer counts = upload(new int[64]);
    List<CompletableFuture<Void>> threads =
        List.of(stream, first, second).stream()
            .map(
                on ->
                    CompletableFuture.runAsync(
                        () -> {
                          for (int i = 0; i < 1000; i++) {
                            on.launch(increment, ONE, KernelStruct.of(counts, 64));
                          }
                        },
                        task -> new Thread(task).start()))
            .toList();
    threads.forEach(CompletableFuture::join);
    assertThat(ints(counts)).containsOnly(3000);
  }

  @Test
  void aReadOnlyViewIsNoTarget() {
    DeviceBuffer device = upload(1).readOnly().slice(0, 4).unordered();
    PinnedBuffer pinned = keep(gpu.allocatePinned(4)).readOnly();
    DeviceBuffer large = keep(gpu.allocate(1 << 20)).readOnly();
    assertRefused(() -> stream.fillInts(device, 2), "read-only");
    assertRefused(() -> stream.copy(new int[1], device), "read-only");
    assertRefused(() -> stream.copy(new byte[1 << 20], large), "read-only");
    assertRefused(() -> stream.copy(pinned, device), "read-only");
    assertRefused(() -> stream.copy(device, pinned), "read-only");
    assertRefused(() -> pinned.put(0, new int[1]), "read-only");
    assertRefused(
        () -> pinned.readFrom(Channels.newChannel(new ByteArrayInputStream(new byte[4]))),
        "read-only");
    assertThat(pinned.asByteBuffer().isReadOnly()).isTrue();
    device.close();
    assertThat(ints(device)).containsExactly(1);
  }

  @Test
  void workThatStaysOnOneStreamCallsTheDriverForLittleElse() {
    assumeTrue(Simulator.isActive(), "Only the simulator counts calls.");
    DeviceBuffer x = keep(first.allocate(4));
    DeviceBuffer y = keep(first.allocate(4));
    Runnable work =
        () -> {
          for (int i = 0; i < 640; i++) {
            first.fillInts(x, i);
            first.launch(add, ONE, x, y, 1, 1);
          }
          first.synchronize();
        };
    work.run();
    long waits = Simulator.get("calls:cuStreamWaitEvent");
    long markers = Simulator.get("calls:cuEventRecord");
    work.run();
    assertThat(Simulator.get("calls:cuStreamWaitEvent")).isEqualTo(waits);
    // Those that are left tell when a full queue has room again.
    assertThat(Simulator.get("calls:cuEventRecord") - markers).isLessThan(64);
  }
}
