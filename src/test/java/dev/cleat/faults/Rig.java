package dev.cleat.faults;

import dev.cleat.CudaContext;
import dev.cleat.CudaModule;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Kernel;
import dev.cleat.LaunchConfig;
import dev.cleat.PinnedBuffer;
import dev.cleat.testing.Kernels;
import dev.cleat.testing.Stall;
import java.util.Arrays;

/** A context with the test kernels loaded, and buffers whose ints all have one value. */
final class Rig implements AutoCloseable {
  static final int KIB = 1 << 10;
  static final int MIB = 1 << 20;

  /** A size that the cache in front of the pools keeps. */
  static final int SMALL = 4 * KIB;

  /** A size that goes straight back to the driver. */
  static final int LARGE = 9 * MIB;

  final CudaContext gpu;
  final CudaStream stream;
  final CudaModule module;
  final Kernel add;
  private final Kernel stall;

  Rig() {
    this(CudaContext.builder(0));
  }

  Rig(CudaContext.Builder settings) {
    gpu = settings.open();
    stream = gpu.stream();
    module = Kernels.load(gpu);
    add = module.kernel("add");
    stall = module.kernel("stall");
  }

  static int[] ints(long bytes, int value) {
    int[] values = new int[(int) (bytes / Integer.BYTES)];
    Arrays.fill(values, value);
    return values;
  }

  static void assertAllAre(int[] values, int expected) {
    int wrong = Arrays.mismatch(values, ints((long) values.length * Integer.BYTES, expected));
    if (wrong >= 0) {
      throw new AssertionError("Int " + wrong + " is " + values[wrong] + ", not " + expected);
    }
  }

  static void assertHolds(CudaStream stream, DeviceBuffer buffer, int expected) {
    int[] values = ints(buffer.size(), ~expected);
    stream.copy(buffer, values);
    assertAllAre(values, expected);
  }

  static void assertHolds(PinnedBuffer buffer, int expected) {
    int[] values = ints(buffer.size(), ~expected);
    buffer.get(0, values);
    assertAllAre(values, expected);
  }

  void assertHolds(DeviceBuffer buffer, int expected) {
    assertHolds(stream, buffer, expected);
  }

  /** A buffer that any stream can read at once. */
  DeviceBuffer filled(long size, int value) {
    DeviceBuffer buffer = gpu.allocate(size);
    stream.fillInts(buffer, value);
    stream.synchronize();
    return buffer;
  }

  PinnedBuffer pinned(long size, int value) {
    PinnedBuffer buffer = gpu.allocatePinned(size);
    buffer.put(0, ints(size, value));
    return buffer;
  }

  /** Queues out = in + amount over all of {@code out}. {@code in} is either kind of buffer. */
  void add(CudaStream on, Object in, DeviceBuffer out, int amount) {
    launchAdd(add, on, in, out, amount);
  }

  static void launchAdd(Kernel add, CudaStream on, Object in, DeviceBuffer out, int amount) {
    int count = (int) (out.size() / Integer.BYTES);
    on.launch(add, LaunchConfig.covering(count), in, out, count, amount);
  }

  /** Uploads, launches, downloads and checks the result. */
  void assertWorks(CudaStream on) {
    try (DeviceBuffer values = on.upload(ints(256, 40))) {
      add(on, values, values, 2);
      assertHolds(on, values, 42);
    }
  }

  Stall stall(CudaStream on) {
    return new Stall(on, stall);
  }

  @Override
  public void close() {
    gpu.close();
  }
}
