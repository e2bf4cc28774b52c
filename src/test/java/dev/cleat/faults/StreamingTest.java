package dev.cleat.faults;

import static dev.cleat.faults.Rig.MIB;
import static dev.cleat.faults.Rig.SMALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.CudaContext;
import dev.cleat.CudaEvent;
import dev.cleat.CudaException;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.MemoryStats;
import dev.cleat.PinnedBuffer;
import dev.cleat.junit.Simulator;
import dev.cleat.testing.Stall;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A loop that keeps 18 pinned uploads in flight, under a limit that has room for no more. */
class StreamingTest {
  private static final int IN_FLIGHT = 18;
  private static final int LIMIT = IN_FLIGHT * SMALL;
  private static final int CUDA_ERROR_OUT_OF_MEMORY = 2;
  private static final int CUDA_ERROR_UNKNOWN = 999;

  private static final class Loop implements AutoCloseable {
    final CudaContext gpu = CudaContext.builder(0).pinnedMemoryLimit(LIMIT).open();
    final CudaStream stream = gpu.stream();
    final DeviceBuffer slots = gpu.allocate(LIMIT);
    final int[] frame = new int[SMALL / Integer.BYTES];

    /** Uploads frames, each to its slot and filled with its number. */
    void upload(int first, int end) {
      for (int i = first; i < end; i++) {
        try (PinnedBuffer staged = gpu.allocatePinned(SMALL)) {
          send(staged, i);
        }
      }
    }

    void send(PinnedBuffer staged, int number) {
      Arrays.fill(frame, number);
      staged.put(0, frame);
      stream.copy(staged, slot(number));
    }

    void assertArrivedUpTo(int end) {
      for (int i = end - IN_FLIGHT; i < end; i++) {
        Rig.assertHolds(stream, slot(i), i);
      }
      MemoryStats stats = gpu.memoryStats();
      assertThat(stats.pinnedLiveBytes() + stats.pinnedCachedBytes()).isLessThanOrEqualTo(LIMIT);
    }

    DeviceBuffer slot(int number) {
      return slots.slice((long) (number % IN_FLIGHT) * SMALL, SMALL);
    }

    @Override
    public void close() {
      gpu.close();
    }
  }

  @Test
  @Tag("exclusive-gpu") // Beside other processes, each of its many waits costs a time slice.
  void theLoopRunsOnAndOnWithFlatMemory() {
    Child.runWithAndWithoutPools(
        child -> child.fixedHeap("32m"),
        () -> {
          int lap = Child.count(2_000, 100_000);
          long resident = 0;
          try (Loop loop = new Loop()) {
            for (int i = 0; i < 10; i++) {
              loop.upload(i * lap, (i + 1) * lap);
              loop.assertArrivedUpTo((i + 1) * lap);
              resident = i == 0 ? Footprint.residentBytes() : resident;
            }
            assertThat(Footprint.residentBytes() - resident).as("growth").isLessThan(12 * MIB);
            if (Simulator.isActive()) {
              assertThat(Simulator.get("objects")).isLessThan(200);
            }
          }
        });
  }

  @Test
  void theNineteenthUploadWaitsForTheFirstAndHoldsNobodyElseUp() {
    Child.runWithAndWithoutPools(
        () -> {
          try (Rig other = new Rig();
              Loop loop = new Loop();
              CudaEvent gate = other.gpu.newEvent();
              CudaStream stalled = other.gpu.newStream()) {
            Threads.Running nineteenth;
            try (Stall stall = other.stall(stalled)) {
              stalled.record(gate);
              loop.stream.waitFor(gate);
              loop.upload(0, IN_FLIGHT);
              nineteenth =
                  Threads.start(
                      () -> {
                        try (PinnedBuffer staged =
                            loop.gpu.allocatePinned(SMALL, Duration.ofMinutes(1))) {
                          loop.send(staged, IN_FLIGHT);
                        }
                      });
              nineteenth.awaitInside("await");
              assertThat(loop.gpu.memoryStats().pinnedCachedBytes()).isEqualTo(LIMIT);
              loop.gpu.allocate(SMALL).close();
              other.pinned(SMALL, 1).close();
              other.assertWorks(other.stream);
              assertThat(nineteenth.result().isDone()).isFalse();
            }
            nineteenth.join();
            loop.assertArrivedUpTo(IN_FLIGHT + 1);
          }
        });
  }

  @Test
  void theLoopGoesOnEvenIfItNeverClosesABuffer() {
    Child.runWithAndWithoutPools(
        () -> {
          Garbage.allowLeaks();
          int frames = Child.count(300, 3_000);
          try (Loop loop = new Loop()) {
            for (int i = 0; i < frames; i++) {
              loop.send(loop.gpu.allocatePinned(SMALL), i);
            }
            loop.assertArrivedUpTo(frames);
          }
        });
  }

  @Test
  void aFailureAtAnyDriverCallLeavesNoLockHeldAndLosesNoBuffer() {
    List<Child> children = List.of(Child.simulated(), Child.withoutPools());
    Threads.inParallel(
        2,
        i ->
            assertThat(children.get(i).run(StreamingTest::failEachCallInTurn).expect(0).lines())
                .allMatch(line -> line.startsWith("cleat: a release did not succeed at once")));
  }

  private static void failEachCallInTurn() {
    try (Loop loop = new Loop()) {
      int thrown = 0;
      int nth = 0;
      for (boolean reached = true; reached; ) {
        loop.gpu.trim();
        int status = ++nth % 2 == 0 ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_OUT_OF_MEMORY;
        Simulator.fail("*", nth, status);
        try {
          loop.upload(0, Child.count(4, 2 * IN_FLIGHT));
          loop.stream.synchronize();
        } catch (CudaException e) {
          assertThat(e.code()).as("the code of %s", e).isEqualTo(status);
          thrown++;
        }
        reached = Simulator.get("pending-failure") == 0;
        Simulator.fail("*", 0, 0);

        // A lock that the failing thread still held would stop this one.
        int first = nth;
        Threads.start(() -> loop.upload(first, first + IN_FLIGHT + 1)).join();
        loop.assertArrivedUpTo(first + IN_FLIGHT + 1);
        loop.gpu.allocatePinned(LIMIT).close();
      }
      assertThat(thrown).as("failures that reached the loop").isGreaterThan(10);
    }
  }
}
