package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.testing.Stall;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Copies of rows and regions, against a model that moves one byte at a time. */
class StridedCopyTest extends GpuTestBase {
  private enum Kind {
    DEVICE,
    PINNED,
    MANAGED,
    OWN,
    ARRAY,
    LAYERS
  }

  /** A view of some memory, what all of that holds, and where each byte of the view lies in it. */
  @SuppressWarnings("ArrayRecordComponent") // Sides are never compared.
  private record Side(CudaMemory whole, CudaMemory view, byte[] model, IntUnaryOperator place) {
    byte[] packed() {
      byte[] bytes = new byte[(int) view.size()];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = model[place.applyAsInt(i)];
      }
      return bytes;
    }

    void write(byte[] packed) {
      for (int i = 0; i < packed.length; i++) {
        model[place.applyAsInt(i)] = packed[i];
      }
    }
  }

  private final SplittableRandom random = new SplittableRandom(1);

  /** The box has an even number of bytes in a row. */
  private Side side(CudaContext owner, Kind kind, Dim3 box) {
    boolean isArray = kind == Kind.ARRAY || kind == Kind.LAYERS;
    int width = box.x() + 2 * random.nextInt(4) + (isArray ? 0 : random.nextInt(2));
    int height = box.y() + random.nextInt(3);
    int plane = width * height + (isArray ? 0 : random.nextInt(2) * 7);
    int x = 2 * random.nextInt((width - box.x()) / 2 + 1);
    int y = height - box.y();
    byte[] model = new byte[plane * (box.z() + 1)];
    random.nextBytes(model);
    int start = plane + y * width + x;
    CudaMemory whole;
    CudaMemory view;
    if (isArray) {
      Dim3 extent = Dim3.of(width / 2, height, box.z() + 1);
      ArrayLayout layout = kind == Kind.ARRAY ? ArrayLayout.THREE_D : ArrayLayout.LAYERED_2D;
      CudaArray array = keep(owner.allocateArray(TexelFormat.UINT16, extent, layout));
      whole = array;
      view = array.region(x / 2, y, 1, Dim3.of(box.x() / 2, box.y(), box.z()));
    } else {
      CudaBuffer buffer = keep(buffer(owner, kind, model.length));
      whole = buffer;
      view = buffer.rows(start, box.x(), box.y(), width).planes(box.z(), plane);
    }
    owner.stream().copy(model, whole);
    int area = box.x() * box.y();
    return new Side(
        whole,
        view,
        model,
        i -> start + i / area * plane + i % area / box.x() * width + i % box.x());
  }

  private static CudaBuffer buffer(CudaContext owner, Kind kind, int size) {
    return switch (kind) {
      case DEVICE -> owner.allocate(size);
      case PINNED -> owner.allocatePinned(size);
      case MANAGED -> owner.allocateManaged(size);
      default -> owner.pin(ByteBuffer.allocateDirect(size + 3).position(3));
    };
  }

  private void check(Side side, String what) {
    assertThat(Arrays.mismatch(bytes(side.whole()), side.model())).as(what).isEqualTo(-1);
  }

  private void copy(Side from, Side to, String what) {
    stream.copy(from.view(), to.view());
    to.write(from.packed());
    check(to, what);
  }

  @ParameterizedTest
  @CsvSource({"2,1,1", "6,5,1", "6,1,5", "10,7,3", "2,3,2040"})
  void everyKindIsCopiedToEveryOtherAndTheGapsAreLeftAlone(int x, int y, int z) {
    Dim3 box = Dim3.of(x, y, z);
    for (Kind from : Kind.values()) {
      for (Kind to : Kind.values()) {
        copy(side(gpu, from, box), side(gpu, to, box), from + " to " + to);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"THREE_D,9", "LAYERED_2D,9", "LAYERED_2D,40", "LAYERED_1D,1"})
  void regionsOfOneArrayAreCopiedBetweenAnyTwoPlanes(ArrayLayout layout, int height) {
    int width = 37;
    int depth = 6;
    CudaArray array =
        keep(gpu.allocateArray(TexelFormat.UINT8, Dim3.of(width, height, depth), layout));
    byte[] model = new byte[width * height * depth];
    random.nextBytes(model);
    stream.copy(model, array);
    for (int z = 0; z < depth * depth; z++) {
      int from = z / depth;
      int to = z % depth;
      int planes = Math.min(Math.abs(from - to), depth - Math.max(from, to));
      if (planes == 0) {
        continue;
      }
      Dim3 box = Dim3.of(1 + random.nextInt(width), 1 + random.nextInt(height), planes);
      IntFunction<Side> regionAt =
          plane -> {
            int x = random.nextInt(width - box.x() + 1);
            int y = random.nextInt(height - box.y() + 1);
            IntUnaryOperator row =
                i -> (plane + i / box.x() / box.y()) * height + y + i / box.x() % box.y();
            IntUnaryOperator place = i -> row.applyAsInt(i) * width + x + i % box.x();
            return new Side(array, array.region(x, y, plane, box), model, place);
          };
      copy(regionAt.apply(from), regionAt.apply(to), "plane " + from + " to " + to);
    }
  }

  @Test
  void soItIsBetweenDriverContexts() {
    CudaContext apart = keep(CudaContext.builder(0).isolated().open());
    Dim3 box = Dim3.of(10, 4, 3);
    for (Kind near : Kind.values()) {
      for (Kind far : Kind.values()) {
        copy(side(apart, far, box), side(gpu, near, box), far + " from afar to " + near);
        copy(side(gpu, near, box), side(apart, far, box), near + " to a far " + far);
      }
    }
  }

  /** The larger ones take several pieces of staging memory, which end within rows. */
  @ParameterizedTest
  @CsvSource({"2,1,1", "10,7,3", "1002,301,7", "700002,2,2", "6,5,30011"})
  void javaMemoryGoesToAndFromEveryKind(int x, int y, int z) {
    for (Kind kind : Kind.values()) {
      if ((kind == Kind.ARRAY || kind == Kind.LAYERS) && Math.max(x / 2, z) > 16_000) {
        continue;
      }
      Side side = side(gpu, kind, Dim3.of(x, y, z));
      byte[] data = noise(x * y * z);
      assertThat(Arrays.mismatch(bytes(side.view()), side.packed())).as("%s", kind).isEqualTo(-1);
      stream.copy(data, side.view());
      side.write(data);
      check(side, kind.name());

      ByteBuffer direct = ByteBuffer.allocateDirect(data.length);
      stream.copy(side.view(), direct);
      assertThat(direct.mismatch(ByteBuffer.wrap(data))).isEqualTo(-1);
      stream.copy(direct.put(0, ++data[0]), side.view());
      side.write(data);
      check(side, kind.name());
    }
  }

  @Test
  void aLargeCopyBetweenPinnedBuffersIsQueuedAndCanBeCaptured() {
    Dim3 box = Dim3.of(3002, 1001, 3);
    Side from = side(gpu, Kind.PINNED, box);
    Side to = side(gpu, Kind.OWN, box);
    CudaGraph graph = keep(stream.capture(() -> stream.copy(from.view(), to.view())));
    try (Stall unused = stall(stream)) {
      stream.copy(from.view(), to.view());
      stream.launch(graph);
    }
    to.write(from.packed());
    check(to, "the target");
  }

  @Test
  void aPlainBufferTakesTheShapeOfTheOtherSide() {
    DeviceBuffer image = upload(1, 2, 3, 4, 5, 6, 7, 8, 9);
    DeviceBuffer crop = upload(0, 0, 0, 0, -1);
    stream.copy(image.rows(16, 8, 2, 12), crop);
    assertThat(ints(crop)).containsExactly(5, 6, 8, 9, -1);
    stream.copy(crop.slice(0, 12), image.rows(0, 4, 3, 12));
    assertThat(ints(image)).containsExactly(5, 2, 3, 6, 5, 6, 8, 8, 9);
  }

  @Test
  void rowsOfOnePlaneFillThePlanesOfAnArray() {
    CudaArray layers =
        keep(gpu.allocateArray(TexelFormat.INT32, Dim3.of(2, 1, 3), ArrayLayout.LAYERED_1D));
    stream.copy(upload(1, 2, 0, 3, 4, 0, 5, 6).rows(0, 8, 3, 12), layers);
    assertThat(ints(layers)).containsExactly(1, 2, 3, 4, 5, 6);
  }

  @Test
  void rowsThatInterleaveAreCopiedAndRowsThatMeetAreRefused() {
    DeviceBuffer image = upload(1, 2, 3, 4, 5, 6, 7, 8);
    stream.copy(image.rows(0, 4, 2, 16), image.rows(4, 4, 2, 8));
    assertThat(ints(image)).containsExactly(1, 1, 3, 5, 5, 6, 7, 8);
    assertRefused(() -> stream.copy(image.rows(0, 4, 2, 16), image.rows(8, 4, 2, 8)), "overlap");

    CudaArray array = keep(gpu.allocateArray(TexelFormat.INT32, Dim3.of(2, 2, 2)));
    stream.copy(new int[] {1, 2, 3, 4, 5, 6, 7, 8}, array);
    stream.copy(array.region(0, 0, 0, Dim3.of(2, 1, 2)), array.region(0, 1, 0, Dim3.of(2, 1, 2)));
    assertThat(ints(array)).containsExactly(1, 2, 1, 2, 5, 6, 5, 6);
    assertRefused(() -> stream.copy(array, array), "overlap");
  }

  @Test
  void copiesWaitForEachOtherOnlyWhereTheyMeet() {
    CudaStream first = keep(gpu.newStream());
    CudaStream second = keep(gpu.newStream());
    CudaArray volume = keep(gpu.allocateArray(TexelFormat.INT32, Dim3.of(4, 4, 4)));
    DeviceBuffer source = upload(new int[32]);
    stream.copy(new int[64], volume);
    stream.synchronize();
    for (Dim3 half : new Dim3[] {Dim3.of(2, 4, 4), Dim3.of(4, 2, 4), Dim3.of(4, 4, 2)}) {
      try (Stall unused = stall(first)) {
        first.copy(source, volume.region(0, 0, 0, half));
        second.copy(source, volume.region(4 - half.x(), 4 - half.y(), 4 - half.z(), half));
        second.synchronize();
        second.copy(source.slice(0, 4), volume.region(1, 1, 1, Dim3.of(1)));
        assertHeldUp(second.whenDone(), "a texel inside " + half);
      }
      second.synchronize();
    }
  }

  @Test
  void theHostWaitsForRowsAndNotForTheirGaps() {
    PinnedBuffer image = keep(gpu.allocatePinned(16));
    DeviceBuffer column = upload(7, 8);
    try (Stall unused = stall(stream)) {
      stream.copy(column, image.rows(0, 4, 2, 8));
      image.put(4, new int[] {1});
      image.put(12, new int[] {2});
    }
    assertThat(ints(image)).containsExactly(7, 1, 8, 2);
  }

  @Test
  void emptyRowsAndRegionsCopyNothing() {
    DeviceBuffer buffer = upload(1, 2);
    CudaArray array = keep(gpu.allocateArray(TexelFormat.INT32, Dim3.of(2, 2)));
    stream.copy(buffer.rows(8, 4, 0, 4), array.region(2, 2, 1, Dim3.of(0, 0, 0)));
    stream.copy(new int[0], buffer.rows(0, 0, 9, 0));
    assertThat(bytes(array.region(0, 0, 0, Dim3.of(2, 0)))).isEmpty();
    assertThat(ints(buffer)).containsExactly(1, 2);
  }

  @Test
  void badRowsAreRefusedWithTheirFigures() {
    DeviceBuffer buffer = keep(gpu.allocate(100));
    assertThat(buffer.rows(10, 10, 5, 20).size()).isEqualTo(50);
    assertOutside(() -> buffer.rows(11, 10, 5, 20), "5 rows of 10 bytes", "90", "89");
    assertOutside(() -> buffer.slice(0, 50).rows(0, 10, 4, 20), "70", "50");
    assertOutside(() -> buffer.rows(101, 0, 0, 0), "101");
    assertOutside(() -> buffer.rows(-1, 1, 1, 1), "-1");
    assertOutside(() -> buffer.rows(0, 1, 1L << 34, 1L << 31), "2^64");
    assertOutside(() -> buffer.rows(0, 10, 2, 20).planes(3, 40), "3 planes of 2 rows", "110");
    assertRefused(() -> buffer.rows(0, 10, 2, 9), "pitch is 9", "row takes 10");
    assertRefused(() -> buffer.rows(0, 10, 2, 20).planes(2, 29), "pitch is 29", "plane takes 30");
    assertRefused(() -> buffer.rows(50, 10, 2, -20), "negative");
    assertRefused(() -> buffer.rows(0, 1, 1, 1).planes(2, 2).planes(2, 8), "planes already");
  }

  @Test
  void sizesAndShapesThatDoNotMatchAreRefused() {
    CudaArray wide = keep(gpu.allocateArray(TexelFormat.INT32, Dim3.of(4, 2)));
    CudaArray tall = keep(gpu.allocateArray(TexelFormat.INT32, Dim3.of(2, 4)));
    CudaArray narrowTexels = keep(gpu.allocateArray(TexelFormat.UINT8, Dim3.of(16, 2)));
    DeviceBuffer small = keep(gpu.allocate(28));
    assertRefused(() -> stream.copy(new int[7], wide), "28 bytes", "32");
    assertRefused(() -> stream.copy(new int[9], wide), "36 bytes", "32");
    assertRefused(() -> stream.copy(ByteBuffer.allocateDirect(28), wide), "28 bytes", "32");
    assertRefused(() -> stream.copy(small, wide), "28 bytes", "32");
    assertRefused(() -> stream.copy(wide, small), "32 bytes", "only 28");
    assertRefused(() -> stream.copy(wide, new int[7]), "32 bytes", "only 28");
    assertRefused(() -> stream.copy(wide, tall), "2 rows of 16 bytes", "4 rows of 8 bytes");
    assertRefused(() -> stream.copy(wide, narrowTexels), "INT32", "UINT8", "does not convert");
    assertRefused(() -> stream.copy(new int[8], wide.readOnly()), "read-only");
    assertRefused(() -> stream.copy(new int[1], small.readOnly().rows(0, 4, 1, 4)), "read-only");
  }
}
