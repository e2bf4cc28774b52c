package dev.cleat.faults;

import static com.google.common.util.concurrent.Uninterruptibles.awaitUninterruptibly;
import static dev.cleat.faults.Rig.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Dim3;
import dev.cleat.Kernel;
import dev.cleat.TexelFormat;
import dev.cleat.testing.Kernels;
import dev.cleat.testing.OtherLibrary;
import dev.cleat.testing.Stall;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Nothing here may wait for a stall, which would then time out and fail its test. */
class HiddenWaitTest {
  @Test
  void closesAndCollectionsDuringAStallWaitForNothingAndHoldUpNoOtherStream() {
    Child.runWithAndWithoutPools(
        () -> {
          try (Rig rig = new Rig()) {
            CudaStream stalled = rig.gpu.newStream();
            Belongings closed = new Belongings(rig);
            Belongings dropped = new Belongings(rig);
            Rig neighbour = new Rig();
            neighbour.assertWorks(neighbour.stream);
            try (Stall stall = rig.stall(stalled)) {
              closed.close();
              rig.assertWorks(rig.stream);
              dropped.collect();
              Belongings.awaitFreed(rig);
              rig.assertWorks(rig.stream);
              neighbour.close();
              rig.assertWorks(rig.stream);
              stalled.close();
            }
          }
        });
  }

  @Test
  void closesInAnotherLibrarysHostFunctionWaitForNothingAndAreCarriedOut() {
    Child.runWithAndWithoutPools(
        () -> {
          OtherLibrary.retain();
          long externalStream = OtherLibrary.createStream();
          try (Rig rig = new Rig()) {
            Belongings belongings = new Belongings(rig);
            Rig neighbour = new Rig();
            neighbour.filled(SMALL, 1);
            try (Stall stall = rig.stall(rig.gpu.newStream())) {
              OtherLibrary.launchHostFunction(externalStream, belongings::close);
              OtherLibrary.launchHostFunction(externalStream, neighbour::close);
              OtherLibrary.synchronize(externalStream);
              assertThat(rig.gpu.memoryStats().deviceLiveBytes()).isZero();
              Belongings.awaitFreed(rig);
              rig.assertWorks(rig.stream);
            }
          }
          OtherLibrary.destroyStream(externalStream);
          OtherLibrary.release();
        });
  }

  @Test
  void theLastContextClosesWhileAnotherLibrarysWorkHoldsUpTheFreeOfItsArray() throws Exception {
    Child.create()
        .runQuietly(
            () -> {
              OtherLibrary.retain();
              long externalStream = OtherLibrary.createStream();
              CountDownLatch closed = new CountDownLatch(1);
              AtomicBoolean closedInTime = new AtomicBoolean();
              try (CudaContext gpu = CudaContext.open(0)) {
                gpu.allocateArray(TexelFormat.UINT8, Dim3.of(8, 8)).close();
                OtherLibrary.launchHostFunction(
                    externalStream,
                    () -> closedInTime.set(awaitUninterruptibly(closed, Duration.ofSeconds(15))));
              }
              closed.countDown();
              OtherLibrary.synchronize(externalStream);
              assertThat(closedInTime).isTrue();
              OtherLibrary.destroyStream(externalStream);
              OtherLibrary.release();
            });
  }

  @Test
  void aKernelsFirstLaunchRunsDuringAStall() throws Exception {
    Child.create()
        .environment("CUDA_MODULE_LOADING", "LAZY")
        .runQuietly(
            () -> {
              try (Rig rig = new Rig()) {
                Kernel fromPtx = Kernels.load(rig.gpu).kernel("add");
                Kernel fromFatbin = rig.gpu.loadModule(Kernels.file("fatbin")).kernel("add");
                try (Stall stall = rig.stall(rig.gpu.newStream())) {
                  // The first allocation, fill and copy come during the stall too.
                  DeviceBuffer values = rig.filled(SMALL, 39);
                  Rig.launchAdd(fromPtx, rig.stream, values, values, 1);
                  Rig.launchAdd(fromFatbin, rig.stream, values, values, 2);
                  rig.assertHolds(values, 42);
                }
              }
            });
  }

  @Test
  void aCompletionActionMayWaitForALaunchersMonitorCloseABufferAndThrow() throws Exception {
    Child.create().runQuietly(HiddenWaitTest::completeAgainstAMonitor);
  }

  private static void completeAgainstAMonitor() throws Exception {
    Object monitor = new Object();
    RuntimeException failure = new RuntimeException("from the action");
    try (Rig rig = new Rig()) {
      DeviceBuffer values = rig.filled(SMALL, 1);
      CountDownLatch entered = new CountDownLatch(1);
      CompletableFuture<Void> action;
      CompletableFuture<Void> later;
      synchronized (monitor) {
        try (Stall stall = rig.stall(rig.stream)) {
          action =
              rig.stream
                  .whenDone()
                  .thenRun(
                      () -> {
                        entered.countDown();
                        synchronized (monitor) {
                          values.close();
                          throw failure;
                        }
                      });
        }
        entered.await();
        try (Stall stall = rig.stall(rig.stream)) {
          rig.add(rig.stream, values, values, 1);
          later = rig.stream.whenDone();
        }
        later.join();
        rig.assertHolds(values, 2);
      }
      assertThatThrownBy(action::join).cause().isSameAs(failure);
      assertThat(rig.gpu.memoryStats().deviceLiveBytes()).isZero();
      rig.assertWorks(rig.stream);
    }
  }
}
