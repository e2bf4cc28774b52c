package dev.cleat.faults;

import static dev.cleat.faults.Rig.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cleat.Cleat;
import dev.cleat.CudaContext;
import dev.cleat.CudaEvent;
import dev.cleat.CudaGraph;
import dev.cleat.CudaModule;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Kernel;
import dev.cleat.PinnedBuffer;
import dev.cleat.testing.Kernels;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DoubleCloseTest {
  private static final int CLOSERS = 16;
  private static final int USERS = 4;

  /** A resource, and a use of it that checks its own result. */
  private record Contested(AutoCloseable resource, Runnable use) {}

  @Test
  void sixteenClosesRacingUsersAndTheCleanerMakeOneRelease() {
    Child.runWithAndWithoutPools(
        () -> {
          Garbage.allowLeaks();
          try (Rig rig = new Rig()) {
            DeviceBuffer sevens = rig.filled(64, 7);
            rig.gpu.trim();
            Map<String, Long> objects = Footprint.driverObjects();
            int open = Cleat.liveResources().size();
            for (int round = Child.count(3, 50); round > 0; round--) {
              List<Contested> resources = oneOfEachKind(rig, sevens);
              // The Cleaner is given the buffers that the last round's check dropped.
              try (AutoCloseable collecting = Garbage.collectConstantly()) {
                resources.forEach(DoubleCloseTest::race);
              }
              assertBlocksAreDistinct(rig);
            }
            Garbage.collectDownTo(open);
            rig.stream.synchronize();
            rig.gpu.trim();
            assertThat(rig.gpu.memoryStats().deviceLiveBytes()).isEqualTo(sevens.size());
            assertThat(rig.gpu.memoryStats().pinnedLiveBytes()).isZero();
            assertThat(Footprint.driverObjects()).isEqualTo(objects);
            rig.assertHolds(sevens, 7);
          }
        });
  }

  private static List<Contested> oneOfEachKind(Rig rig, DeviceBuffer sevens) {
    DeviceBuffer device = rig.filled(SMALL, 1);
    PinnedBuffer pinned = rig.pinned(SMALL, 2);
    CudaStream stream = rig.gpu.newStream();
    CudaEvent event = rig.gpu.newEvent();
    CudaModule module = Kernels.load(rig.gpu);
    Kernel add = module.kernel("add");
    CudaGraph graph = stream.capture(() -> rig.add(stream, sevens, sevens, 0));
    CudaContext context = CudaContext.open(0);
    return List.of(
        new Contested(device, () -> rig.assertHolds(device, 1)),
        new Contested(pinned, () -> Rig.assertHolds(pinned, 2)),
        new Contested(stream, () -> rig.assertWorks(stream)),
        new Contested(event, () -> rig.stream.record(event)),
        new Contested(module, () -> Rig.launchAdd(add, rig.stream, sevens, sevens, 0)),
        new Contested(graph, () -> rig.stream.launch(graph)),
        new Contested(context, () -> context.allocate(SMALL)));
  }

  private static void race(Contested contested) {
    CyclicBarrier start = new CyclicBarrier(CLOSERS + USERS);
    Threads.inParallel(
        CLOSERS + USERS,
        i -> {
          start.await();
          if (i < CLOSERS) {
            contested.resource().close();
          }
          // A closer's first use must throw, and a user's must sooner or later.
          long uses = i < CLOSERS ? 1 : Long.MAX_VALUE;
          assertThatThrownBy(() -> LongStream.range(0, uses).forEach(n -> contested.use().run()))
              .isInstanceOf(IllegalStateException.class)
              .hasMessageContaining("closed");
        });
  }

  /** A block that was released twice would be handed out twice. */
  private static void assertBlocksAreDistinct(Rig rig) {
    List<DeviceBuffer> device = IntStream.range(0, 8).mapToObj(i -> rig.filled(SMALL, i)).toList();
    List<PinnedBuffer> pinned = IntStream.range(0, 8).mapToObj(i -> rig.pinned(SMALL, i)).toList();
    for (int i = 0; i < 8; i++) {
      rig.assertHolds(device.get(i), i);
      Rig.assertHolds(pinned.get(i), i);
    }
  }

  @Test
  void aContextsCloseRacingTheCleanerOverItsBuffersReleasesEachOnce() {
    Child.runWithAndWithoutPools(
        () -> {
          Garbage.allowLeaks();
          try (Rig bystander = new Rig()) {
            for (int round = Child.count(5, 50); round > 0; round--) {
              CudaContext gpu = CudaContext.open(0);
              for (int i = 0; i < 300; i++) {
                gpu.stream().allocate(SMALL);
              }
              System.gc();
              race(new Contested(gpu, () -> gpu.allocatePinned(SMALL)));
              assertBlocksAreDistinct(bystander);
            }
          }
        });
  }
}
