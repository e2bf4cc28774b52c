package dev.cleat;

import static dev.cleat.TexelFormat.FLOAT16;
import static dev.cleat.TexelFormat.FLOAT32;
import static dev.cleat.TexelFormat.INT16;
import static dev.cleat.TexelFormat.INT32;
import static dev.cleat.TexelFormat.INT8;
import static dev.cleat.TexelFormat.UINT16;
import static dev.cleat.TexelFormat.UINT32;
import static dev.cleat.TexelFormat.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.collect.ObjectArrays;
import dev.cleat.junit.Simulator;
import dev.cleat.testing.Await;
import dev.cleat.testing.Kernels;
import dev.cleat.testing.Stall;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Textures and surfaces as arguments. */
class TextureTest extends GpuTestBase {
  private static final Sampler NEAREST = Sampler.nearest();

  private CudaModule kernels;
  private DeviceBuffer out;

  @BeforeEach
  void load() {
    kernels = keep(Kernels.loadSampling(gpu));
    out = keep(gpu.allocate(16));
  }

  private CudaArray floats(Dim3 extent, float... texels) {
    CudaArray array = keep(gpu.allocateArray(FLOAT32, extent));
    stream.copy(texels, array);
    return array;
  }

  private void run(String kernel, Object... arguments) {
    stream.launch(kernels.kernel(kernel), ONE, arguments);
  }

  private int sampleBits(String kernel, Object... arguments) {
    run(kernel, ObjectArrays.concat(arguments, out));
    return ints(out)[0];
  }

  private float sample(String kernel, Object... arguments) {
    return Float.intBitsToFloat(sampleBits(kernel, arguments));
  }

  @Test
  void theNearestTexelOrABlendIsReadInEachLayout() {
    CudaArray line = floats(Dim3.of(2), 10, 20);
    CudaArray image = floats(Dim3.of(2, 2), 0, 4, 8, 12);
    CudaArray volume = floats(Dim3.of(2, 2, 2), 0, 1, 2, 3, 4, 5, 6, 7);
    assertThat(sample("sample_1d", line.texture(NEAREST), 1.25f)).isEqualTo(20);
    assertThat(sample("sample_1d", line.texture(Sampler.linear()), 0.75f)).isEqualTo(12.5f);
    assertThat(sample("sample_2d", image.texture(NEAREST), 0.5f, 1.5f)).isEqualTo(8);
    assertThat(sample("sample_2d", image.texture(Sampler.linear()), 1f, 0.75f)).isEqualTo(4);
    assertThat(sample("sample_3d", volume.texture(Sampler.linear()), 1f, 1f, 1f)).isEqualTo(3.5f);

    for (ArrayLayout layout : new ArrayLayout[] {ArrayLayout.LAYERED_1D, ArrayLayout.LAYERED_2D}) {
      CudaArray layers = keep(gpu.allocateArray(FLOAT32, Dim3.of(2, 1, 2), layout));
      stream.copy(new float[] {1, 2, 3, 5}, layers);
      Texture texture = layers.texture(Sampler.linear());
      float found =
          layout == ArrayLayout.LAYERED_1D
              ? sample("sample_line_layer", texture, 1f, 1)
              : sample("sample_layer", texture, 1f, 0.5f, 1);
      assertThat(found).isEqualTo(4);
    }
  }

  @Test
  void eachAddressModeGivesItsOwnTexelPastTheEdge() {
    CudaArray line = floats(Dim3.of(4), 1, 2, 3, 4);
    Map.of(
            AddressMode.CLAMP,
            4f,
            AddressMode.WRAP,
            2f,
            AddressMode.MIRROR,
            3f,
            AddressMode.BORDER,
            0f)
        .forEach(
            (mode, expected) -> {
              Sampler sampler = NEAREST.normalizedCoordinates().withAddressMode(mode);
              assertThat(sample("sample_1d", line.texture(sampler), 1.375f)).isEqualTo(expected);
            });
    Sampler acrossOnly =
        NEAREST
            .withAddressMode(AddressMode.BORDER, AddressMode.CLAMP, AddressMode.CLAMP)
            .withBorderColor(9, 0, 0, 0);
    Texture image = floats(Dim3.of(1, 2), 5, 6).texture(acrossOnly);
    assertThat(sample("sample_2d", image, 3f, 0f)).isEqualTo(9);
    assertThat(sample("sample_2d", image, 0f, 3f)).isEqualTo(6);
  }

  /** Left to the driver, half of each sample of a line would be the border's. */
  @Test
  void aBorderStaysOutOfALineButNotOutOfAnImageOfOneRow() {
    Texture row =
        floats(Dim3.of(2), 10, 20).texture(Sampler.linear().withBorderColor(100, 0, 0, 0));
    assertThat(sample("sample_1d", row, 1f)).isEqualTo(15);
    assertThat(sample("sample_1d", row, 0f)).isEqualTo(55);
    assertThat(sample("sample_2d", row, 1f, 0.5f)).isEqualTo(15);
    assertThat(sample("sample_2d", row, 1f, 5f)).isEqualTo(100);
  }

  @Test
  void everyTypeIsReadAsItsValueAndSoIsItsBorder() {
    byte[] ones = {-1, -1, -1, -1};
    Map.of(UINT8, 255, INT8, -1, UINT16, 65535, INT16, -1, UINT32, -1, INT32, -1)
        .forEach(
            (format, expected) -> {
              CudaArray array = keep(gpu.allocateArray(format, Dim3.of(4 / format.size())));
              stream.copy(ones, array);
              Texture texture = array.texture(NEAREST.withBorderColor(100, 0, 0, 0));
              assertThat(sampleBits("sample_int", texture, 0f, 0f)).isEqualTo(expected);
              assertThat(sampleBits("sample_int", texture, -1f, 0f)).isEqualTo(100);
            });

    CudaArray half = keep(gpu.allocateArray(FLOAT16, Dim3.of(2)));
    stream.copy(new short[] {0x3C00, 0x4200}, half);
    assertThat(sample("sample_1d", half.texture(Sampler.linear()), 1f)).isEqualTo(2);

    CudaArray colour = keep(gpu.allocateArray(UINT8.withChannels(4), Dim3.of(1)));
    stream.copy(new byte[] {0, 51, -1, 0}, colour);
    float[] found = new float[4];
    run("sample_colour", colour.texture(NEAREST.normalizedValues()), 0f, 0f, out);
    stream.copy(out, found);
    assertThat(found).containsExactly(0, 0.2f, 1, 0);
  }

  @Test
  void aSurfaceIsWrittenAndReadInEachLayout() {
    CudaArray line = keep(gpu.allocateArray(INT32, Dim3.of(2)));
    run("store_1d", line.surface(), 0, 3);
    run("store_1d", line.surface(), 1, 4);
    assertThat(ints(line)).containsExactly(3, 4);

    CudaArray row = keep(gpu.allocateArray(INT32, Dim3.of(2), ArrayLayout.TWO_D));
    stream.copy(line, row);
    run("store_2d", row.surface(), 1, 0, 5);
    assertThat(ints(row)).containsExactly(3, 5);
    assertThat(sampleBits("load_2d", row.readOnly().surface(), 1, 0)).isEqualTo(5);
    assertRefused(() -> run("store_2d", line.surface(), 1, 0, 6), "2D surface", "a 1D array");
    assertRefused(() -> run("store_1d", row.surface(), 1, 6), "1D surface", "a 2D array");

    for (ArrayLayout layout : new ArrayLayout[] {ArrayLayout.THREE_D, ArrayLayout.LAYERED_2D}) {
      CudaArray array = keep(gpu.allocateArray(INT32, Dim3.of(1, 2, 2), layout));
      stream.copy(new int[4], array);
      run(layout == ArrayLayout.THREE_D ? "store_3d" : "store_layer", array.surface(), 0, 0, 1, 7);
      assertThat(ints(array)).containsExactly(0, 0, 7, 0);
    }
  }

  @Test
  void deviceAndManagedMemoryAreReadAsALineOrAsRows() {
    float[] values = new float[128 + 16];
    values[128 + 1] = 6;
    values[128 + 9] = 10;
    DeviceBuffer device = keep(stream.upload(values));
    ManagedBuffer managed = keep(gpu.allocateManaged(device.size()));
    managed.put(0, values);
    Texture line = device.slice(512, 8).texture(FLOAT32, NEAREST);
    assertThat(sample("fetch", line, 1)).isEqualTo(6);
    assertThat(sample("fetch", line, 9)).isZero();
    assertThat(sample("fetch", managed.texture(FLOAT32, NEAREST), 137)).isEqualTo(10);
    for (CudaBuffer buffer : new CudaBuffer[] {device, managed}) {
      Texture image = buffer.rows(512, 8, 2, 32).texture(FLOAT32, Sampler.linear());
      assertThat(sample("sample_2d", image, 1.5f, 1f)).isEqualTo(8);
    }
  }

  @Test
  void aStructCarriesThemAndAGraphKeepsThem() {
    CudaArray to = keep(gpu.allocateArray(INT32, Dim3.of(2, 2)));
    CudaGraph graph;
    try (CudaArray from = gpu.allocateArray(INT32, Dim3.of(2, 2))) {
      stream.copy(new int[] {1, 2, 3, 4}, from);
      KernelStruct job = KernelStruct.of(from.texture(NEAREST), to.surface(), 10);
      Kernel blit = kernels.kernel("blit");
      LaunchConfig all = LaunchConfig.of(Dim3.of(1), Dim3.of(2, 2));
      graph = keep(stream.capture(() -> stream.launch(blit, all, job)));
    }
    stream.copy(new int[4], keep(gpu.allocateArray(INT32, Dim3.of(2, 2))));
    stream.launch(graph);
    assertThat(ints(to)).containsExactly(11, 12, 13, 14);
  }

  @Test
  void anyNumberOfSamplersWorksAndOnlyAFewAreKept() {
    Kernel kernel = kernels.kernel("sample_1d");
    CudaGraph graph;
    try (CudaArray line = gpu.allocateArray(FLOAT32, Dim3.of(1))) {
      for (int i = 0; i < 300; i++) {
        Texture texture = line.texture(NEAREST.withBorderColor(i, 0, 0, 0));
        assertThat(sample("sample_1d", texture, -1f)).isEqualTo(i);
      }
      if (Simulator.isActive()) {
        Await.until("the later ones have gone", () -> Simulator.get("textures") == 64);
      }
      Texture last = line.texture(NEAREST.withBorderColor(-5, 0, 0, 0));
      graph = keep(stream.capture(() -> stream.launch(kernel, ONE, last, -1f, out)));
    }
    gpu.trim();
    stream.launch(graph);
    assertThat(Float.intBitsToFloat(ints(out)[0])).isEqualTo(-5);
  }

  @Test
  void theDriversObjectsEndWithTheirMemory() {
    assumeTrue(Simulator.isActive(), "Only the simulator counts objects.");
    try (CudaArray array = gpu.allocateArray(INT32, Dim3.of(1));
        DeviceBuffer buffer = stream.upload(new float[] {1})) {
      for (int i = 0; i < 3; i++) {
        run("store_1d", array.surface(), 0, i);
        run("fetch", buffer.texture(FLOAT32, NEAREST), 0, out);
      }
      assertThat(Simulator.get("surfaces")).isOne();
    }
    Await.until("they have gone", () -> Simulator.get("textures") + Simulator.get("surfaces") == 0);
  }

  @Test
  void aTextureIsReadAndASurfaceWrittenInTheOrderOfTheCalls() {
    CudaStream other = keep(gpu.newStream());
    CudaArray image = keep(gpu.allocateArray(INT32, Dim3.of(1), ArrayLayout.TWO_D));
    DeviceBuffer early = keep(gpu.allocate(4));
    Kernel read = kernels.kernel("sample_int");
    Kernel load = kernels.kernel("load_2d");
    Kernel write = kernels.kernel("store_2d");
    stream.copy(new int[] {1}, image);
    stream.synchronize();
    try (Stall unused = stall(other)) {
      other.launch(read, ONE, image.texture(NEAREST), 0f, 0f, early);
      stream.launch(read, ONE, image.texture(NEAREST), 0f, 0f, out);
      stream.launch(load, ONE, image.surface(), 0, 0, out);
      stream.synchronize();
      stream.launch(write, ONE, image.surface(), 0, 0, 2);
      assertHeldUp(stream.whenDone(), "the write");
    }
    other.launch(read, ONE, image.texture(NEAREST), 0f, 0f, out);
    assertThat(ints(early)).containsExactly(1);
    assertThat(ints(out)[0]).isEqualTo(2);
  }

  @Test
  void whatTheHardwareWouldMisreadIsRefused() {
    CudaArray ints = keep(gpu.allocateArray(INT32, Dim3.of(2, 2)));
    CudaArray bytes = keep(gpu.allocateArray(UINT8, Dim3.of(2, 2)));
    assertRefused(() -> bytes.texture(Sampler.linear()), "linear filter", "UINT8", "normalised");
    assertRefused(() -> ints.texture(NEAREST.normalizedValues()), "8 or 16 bits", "INT32");
    assertRefused(() -> ints.texture(NEAREST.withAddressMode(AddressMode.WRAP)), "normalised");
    assertRefused(() -> bytes.texture(NEAREST.withBorderColor(256, 0, 0, 0)), "256", "0 to 255");
    assertRefused(() -> ints.texture(NEAREST.withBorderColor(0.5, 0, 0, 0)), "0.5", "integers");
    assertRefused(
        () -> bytes.texture(NEAREST.normalizedValues().withBorderColor(255, 0, 0, 0)), "0 to 1");
    assertRefused(() -> keep(gpu.allocateArray(UINT8, Dim3.of(32769))).surface(), "32768");

    DeviceBuffer buffer = keep(gpu.allocate(1024));
    assertRefused(() -> buffer.slice(4, 8).texture(FLOAT32, NEAREST), "address", "512");
    assertRefused(() -> buffer.slice(0, 6).texture(FLOAT32, NEAREST), "size", "multiple of 4");
    assertRefused(() -> buffer.slice(0, 0).texture(FLOAT32, NEAREST), "from 1 to");
    assertRefused(() -> buffer.texture(FLOAT32, Sampler.linear()), "read by index");
    assertRefused(() -> buffer.rows(0, 8, 2, 48).texture(FLOAT32, NEAREST), "pitch", "32");
    assertRefused(
        () -> buffer.rows(0, 8, 2, 32).planes(2, 64).texture(FLOAT32, NEAREST), "one plane");
    assertRefused(
        () -> keep(gpu.allocatePinned(64)).rows(0, 8, 2, 32).texture(FLOAT32, NEAREST), "device");
  }

  @Test
  void aViewThatTheKernelUsesAsSomethingElseIsRefused() {
    CudaArray image = floats(Dim3.of(2, 2), 1, 2, 3, 4);
    Texture texture = image.texture(NEAREST);
    Texture counts = keep(gpu.allocateArray(UINT16, Dim3.of(2, 2))).texture(NEAREST);
    assertRefused(
        () -> run("sample_3d", texture, 0f, 0f, 0f, out),
        "sample_3d",
        "parameter 0",
        "3D texture",
        "a 2D array");
    assertRefused(() -> run("sample_mangled", texture, out), "3D texture");
    assertRefused(() -> run("sample_2d", counts, 0f, 0f, out), "of floats", "UINT16 as integers");
    assertRefused(() -> run("sample_int", texture, 0f, 0f, out), "of integers", "FLOAT32");
    assertRefused(() -> run("sample_2d", image.surface(), 0f, 0f, out), "given a surface");
    assertRefused(() -> run("store_2d", texture, 0, 0, 1), "given a texture");
    assertRefused(() -> run("store_2d", image.readOnly().surface(), 0, 0, 1), "read-only");
    assertRefused(() -> run("sample_1d", out.texture(FLOAT32, NEAREST), 0f, out), "tex1Dfetch");
    assertRefused(() -> run("sample_2d", out, 0f, 0f, out), "buffer", "as a texture");
    assertRefused(() -> run("sample_2d", image, 0f, 0f, out), "CudaArray", "texture()");
    assertRefused(() -> stream.launch(module.kernel("poke"), ONE, texture, 1), "of type texture");
    assertRefused(
        () -> stream.launch(module.kernel("add"), ONE, texture, out, 1, 1), "of type texture");

    CudaArray slice = keep(gpu.allocateArray(FLOAT32, Dim3.of(2, 2), ArrayLayout.THREE_D));
    stream.copy(image, slice);
    assertThat(sample("sample_mangled", slice.texture(NEAREST))).isEqualTo(1);
  }

  @Test
  void aViewOfAClosedArrayOrOfAnotherDriverContextIsRefused() {
    CudaArray line = floats(Dim3.of(1), 1);
    Texture texture = line.texture(NEAREST);
    line.close();
    assertWrongState(
        () -> run("sample_1d", texture, 0f, out), "The array for parameter 0", "closed");
    assertClosed(() -> line.texture(Sampler.linear()), "array");

    CudaContext apart = keep(CudaContext.builder(0).isolated().open());
    Texture far = keep(apart.allocateArray(FLOAT32, Dim3.of(1))).texture(NEAREST);
    assertRefused(() -> run("sample_1d", far, 0f, out), "different driver contexts");
  }
}
