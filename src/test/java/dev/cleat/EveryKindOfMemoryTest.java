package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.testing.GcFinalization;
import dev.cleat.junit.Simulator;
import dev.cleat.testing.Await;
import dev.cleat.testing.ChildJvm;
import dev.cleat.testing.Stall;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.logging.Level;
import java.util.logging.Logger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The guarantees, for arrays, managed memory and the program's own pinned memory. */
class EveryKindOfMemoryTest extends GpuTestBase {
  private static final int MIB = 1 << 20;
  private static final Logger LEAKS = Logger.getLogger("dev.cleat");

  @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
  enum Kind {
    ARRAY(
        "CudaArray",
        (gpu, size) -> gpu.allocateArray(TexelFormat.UINT8, Dim3.of(8192, size / 8192))),
    MANAGED("ManagedBuffer", (gpu, size) -> gpu.allocateManaged(size)),
    OWN("PinnedBuffer", (gpu, size) -> gpu.pin(ByteBuffer.allocateDirect(size)));

    final String type;
    private final BiFunction<CudaContext, Integer, CudaMemory> make;

    Kind(String type, BiFunction<CudaContext, Integer, CudaMemory> make) {
      this.type = type;
      this.make = make;
    }

    CudaMemory make(CudaContext gpu, int size) {
      return make.apply(gpu, size);
    }

    long liveBytes(CudaContext gpu) {
      MemoryStats stats = gpu.memoryStats();
      return this == OWN ? stats.pinnedLiveBytes() : stats.deviceLiveBytes();
    }

    CudaBuffer rival(CudaContext gpu, int size) {
      return this == OWN ? gpu.allocatePinned(size) : gpu.allocate(size);
    }
  }

  private static void close(CudaMemory memory) {
    if (memory instanceof CudaArray array) {
      array.close();
    } else {
      ((CudaBuffer) memory).close();
    }
  }

  private static CudaContext limitedTo(long bytes) {
    return CudaContext.builder(0).deviceMemoryLimit(bytes).pinnedMemoryLimit(bytes).open();
  }

  @ParameterizedTest
  @EnumSource
  void itSharesALimitAndStatisticsWithBuffers(Kind kind) {
    CudaContext small = keep(limitedTo(2 * MIB));
    kind.rival(small, 2 * MIB).close();
    CudaMemory memory = kind.make(small, 2 * MIB);
    assertThat(kind.liveBytes(small)).isEqualTo(2 * MIB);
    assertThat(Cleat.liveResources())
        .anyMatch(live -> live.toString().startsWith(kind.type + " of " + 2 * MIB));
    assertOutOfMemory(() -> kind.rival(small, 1), "Limit: 2", "largest holders");
    assertOutOfMemory(() -> kind.make(small, MIB), "Limit: 2");
    close(memory);
    assertThat(kind.liveBytes(small)).isZero();
    kind.rival(small, 2 * MIB).close();
  }

  @ParameterizedTest
  @EnumSource
  void itIsOrderedBetweenStreamsAndOutlivesItsCloseWhileWorkIsQueued(Kind kind) {
    CudaStream other = keep(gpu.newStream());
    DeviceBuffer source = keep(stream.upload(noise(MIB)));
    DeviceBuffer target = keep(gpu.allocate(MIB));
    DeviceBuffer zeros = keep(stream.upload(new byte[MIB]));
    CudaMemory memory = kind.make(gpu, MIB);
    CudaStream third = keep(gpu.newStream());
    stream.synchronize();
    try (Stall unused = stall(other)) {
      other.copy(source, memory);
      stream.copy(memory, target);
      assertHeldUp(stream.whenDone(), "the read");
      close(memory);
      CudaMemory heir = kind.make(gpu, MIB);
      close(heir);
    }
    CudaMemory heir = kind.make(gpu, MIB);
    third.copy(zeros, heir);
    close(heir);
    assertThat(bytes(target)).isEqualTo(noise(MIB));
  }

  @ParameterizedTest
  @EnumSource
  void aGraphKeepsIt(Kind kind) {
    DeviceBuffer source = keep(stream.upload(noise(MIB)));
    DeviceBuffer target = keep(gpu.allocate(MIB));
    CudaGraph graph =
        stream.capture(
            () -> {
              CudaMemory between = kind.make(gpu, MIB);
              stream.copy(source, between);
              stream.copy(between, target);
              close(between);
            });
    gpu.trim();
    stream.launch(keep(graph));
    assertThat(bytes(target)).isEqualTo(noise(MIB));
  }

  /** They are too large to be kept for reuse, so each has to be given back to the driver. */
  @ParameterizedTest
  @EnumSource
  void closingWaitsForNoKernelAndHoldsUpNoLaunch(Kind kind) {
    gpu.trim();
    CudaStream other = keep(gpu.newStream());
    Kernel nothing = module.kernel("nothing");
    CudaMemory memory = kind.make(gpu, kind == Kind.ARRAY ? 264 * MIB : 16 * MIB);
    String free =
        switch (kind) {
          case ARRAY -> "cuArrayDestroy";
          case MANAGED -> "cuMemFree";
          default -> "cuMemHostUnregister";
        };
    long frees = Simulator.isActive() ? Simulator.get("calls:" + free) : 0;
    try (Stall unused = stall(other)) {
      close(memory);
      for (int i = 0; i < 5; i++) {
        assertHeldUp(other.whenDone(), "the stall");
        stream.launch(nothing, ONE);
        stream.synchronize();
      }
    }
    if (Simulator.isActive()) {
      Await.until("it goes back by itself", () -> Simulator.get("calls:" + free) > frees);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"ARRAY", "MANAGED"})
  void noContextSeesAnothersData(Kind kind) {
    for (int size : new int[] {8192, MIB, 9 * MIB}) {
      for (boolean closesFirst : new boolean[] {true, false}) {
        CudaContext first = keep(CudaContext.open(0));
        CudaMemory secret = kind.make(first, size);
        first.stream().copy(noise(size), secret);
        first.stream().synchronize();
        close(secret);
        if (closesFirst) {
          first.close();
        } else if (kind == Kind.MANAGED) {
          first.trim();
        }
        try (CudaContext second = CudaContext.open(0)) {
          assertThat(bytes(kind.make(second, size))).as("%s bytes", size).isEqualTo(new byte[size]);
        }
      }
    }
  }

  @Test
  void whatIsDroppedIsCollectedAndReported() throws Exception {
    new ChildJvm(EveryKindOfMemoryTest.class).run().expect(0);
  }

  public static void main(String[] args) throws Exception {
    LEAKS.setLevel(Level.OFF);
    Path file = Files.createTempFile("leaks", ".jfr");
    try (Recording recording = new Recording();
        CudaContext gpu = limitedTo(4 * MIB)) {
      recording.start();
      for (Kind kind : Kind.values()) {
        for (int i = 0; i < 12; i++) {
          var unused = kind.make(gpu, MIB);
        }
      }
      GcFinalization.awaitDone(() -> Cleat.liveResources().size() == 1);
      checkThatAViewKeepsItsArray(gpu);
      recording.dump(file);
      List<String> events = new ArrayList<>();
      RecordingFile.readAllEvents(file).forEach(event -> events.add(event.toString()));
      assertThat(events).anyMatch(event -> event.contains("OutOfMemoryRetry"));
      for (Kind kind : Kind.values()) {
        assertThat(events).anyMatch(event -> event.contains("Leak") && event.contains(kind.type));
      }
    } finally {
      Files.delete(file);
    }
  }

  private static void checkThatAViewKeepsItsArray(CudaContext gpu) {
    List<Object> views = new ArrayList<>();
    Dim3 one = Dim3.of(1);
    views.add(gpu.allocateArray(TexelFormat.INT32, one).texture(Sampler.nearest()));
    views.add(gpu.allocateArray(TexelFormat.INT32, one).surface());
    views.add(gpu.allocateArray(TexelFormat.INT32, one).region(0, 0, 0, one));
    views.add(gpu.allocateManaged(4).rows(0, 4, 1, 4));
    GcFinalization.awaitFullGc();
    assertThat(gpu.memoryStats().deviceLiveBytes()).isEqualTo(4L * views.size());
    views.clear();
    GcFinalization.awaitDone(() -> gpu.memoryStats().deviceLiveBytes() == 0);
  }
}
