package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cleat.junit.Simulator;
import dev.cleat.testing.Stall;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ManagedBufferTest extends GpuTestBase {
  @ParameterizedTest
  @EnumSource
  void theHostAndKernelsTakeTurnsWhateverTheAdvice(ManagedAdvice advice) {
    ManagedBuffer shared = keep(gpu.allocateManaged(12));
    shared.advise(advice);
    shared.slice(4, 0).advise(advice);
    shared.put(0, new int[] {1, 2, 3});
    stream.prefetch(shared);
    stream.launch(module.kernel("add"), LaunchConfig.of(1, 2), shared, shared, 2, 10);
    stream.fillInts(shared.slice(8, 4), 7);
    stream.prefetchToHost(shared.slice(1, 5));
    int[] found = new int[3];
    shared.get(0, found);
    assertThat(found).containsExactly(11, 12, 7);
  }

  @Test
  void theHostWaitsForTheWorkOnItsBytesAlone() {
    ManagedBuffer shared = keep(gpu.allocateManaged(8));
    Kernel poke = module.kernel("poke");
    int[] found = new int[1];
    CompletableFuture<Void> read;
    try (Stall unused = stall(stream)) {
      stream.launch(poke, ONE, shared.slice(0, 4), 5);
      shared.put(4, new int[] {6});
      read = CompletableFuture.runAsync(() -> shared.get(0, found));
      assertHeldUp(read, "the read");
    }
    read.join();
    assertThat(found).containsExactly(5);
  }

  /** A queue holds only 56, and the driver would block the next with its lock held. */
  @Test
  void manyPrefetchesBehindAStallHoldUpNobodyElse() {
    ManagedBuffer shared = keep(gpu.allocateManaged(4096));
    CudaStream held = keep(gpu.newStream());
    CompletableFuture<Void> all;
    try (Stall unused = stall(held)) {
      all =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; i < 200; i++) {
                  held.prefetch(shared);
                }
              });
      for (int i = 0; i < 10; i++) {
        assertHeldUp(all, "the prefetches");
        gpu.newEvent().close();
      }
    }
    all.join();
  }

  @Test
  void aPrefetchIsRefusedInACaptureAndLeavesItWhole() {
    ManagedBuffer shared = keep(gpu.allocateManaged(4));
    CudaGraph graph =
        stream.capture(
            () -> {
              assertWrongState(() -> stream.prefetch(shared), "prefetch", "captured");
              stream.fillInts(shared, 3);
            });
    stream.launch(keep(graph));
    assertThat(ints(shared)).containsExactly(3);
  }

  @Test
  void adviceDoesNotPassToTheNextBuffer() {
    assumeTrue(Simulator.isActive(), "Only the simulator counts calls.");
    gpu.allocateManaged(64).close();
    long made = Simulator.get("calls:cuMemAllocManaged");
    try (ManagedBuffer reused = gpu.allocateManaged(64)) {
      reused.advise(ManagedAdvice.READ_MOSTLY);
    }
    assertThat(Simulator.get("calls:cuMemAllocManaged")).isEqualTo(made);
    gpu.allocateManaged(64).close();
    assertThat(Simulator.get("calls:cuMemAllocManaged")).isEqualTo(made + 1);
  }

  @Test
  void moreThanTheHostCouldHoldIsRefusedAtOnce() {
    assertOutOfMemory(() -> gpu.allocateManaged(1L << 50), "managed", "CLEAT_MANAGED_LIMIT");
    assertRefused(() -> gpu.allocateManaged(-1), "negative");
  }
}
