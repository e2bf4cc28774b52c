package dev.cleat.hosts;

import static com.google.common.base.Verify.verify;

import dev.cleat.Cleat;
import dev.cleat.CudaContext;
import dev.cleat.CudaModule;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.LaunchConfig;
import dev.cleat.LiveResource;
import dev.cleat.PinnedBuffer;
import dev.cleat.testing.Kernels;
import dev.cleat.testing.Stall;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** A plugin. It closes nothing that it keeps, and leaves that to {@link Cleat#shutdown}. */
public final class CleatGuest implements Guest {
  private static final int COUNT = 256;
  private static final List<Object> KEPT = new ArrayList<>();

  private static CudaContext gpu;
  private static CudaModule module;

  @Override
  public void open(String name, long budget) {
    ClassLoader own = getClass().getClassLoader();
    verify(own.equals(Cleat.class.getClassLoader()), "The plugin has no Cleat of its own.");
    start(name, budget);
    hold(BALLAST);
    ClassLoader seen =
        gpu.stream()
            .whenDone()
            .thenApply(done -> Thread.currentThread().getContextClassLoader())
            .join();
    verify(seen.equals(own) || seen.equals(Thread.currentThread().getContextClassLoader()));
  }

  private static void start(String name, long budget) {
    gpu = CudaContext.builder(0).name(name).deviceMemoryLimit(budget).open();
    module = Kernels.load(gpu);
    KEPT.addAll(List.of(gpu.newStream(), gpu.newEvent(), gpu.allocatePinned(1 << 20)));
    // Work that takes a moment, so that the future is completed by Cleat's own threads.
    gpu.stream()
        .launch(
            module.kernel("stall"),
            LaunchConfig.of(1, 1),
            keep(gpu.stream().upload(new int[3])),
            10_000_000L);
  }

  private static <T> T keep(T resource) {
    KEPT.add(resource);
    return resource;
  }

  @Override
  public String compute() {
    CudaStream stream = gpu.stream();
    int amount = ThreadLocalRandom.current().nextInt(1 << 20);
    int[] values = new int[COUNT];
    Arrays.setAll(values, i -> i);
    try (DeviceBuffer buffer = stream.upload(values);
        PinnedBuffer result = gpu.allocatePinned(buffer.size())) {
      stream.launch(
          module.kernel("add"), LaunchConfig.covering(COUNT), buffer, result, COUNT, amount);
      result.get(0, values);
    }
    for (int i = 0; i < COUNT; i++) {
      verify(values[i] == i + amount, "Value %s is %s.", i, values[i]);
    }
    return gpu.name();
  }

  @Override
  public void hold(long bytes) {
    keep(gpu.allocate(bytes));
  }

  @Override
  public void leak(long bytes) {
    gpu.allocate(bytes);
  }

  @Override
  public AutoCloseable stall() {
    return new Stall(gpu.stream(), module.kernel("stall"));
  }

  @Override
  public List<String> liveResources() {
    return Cleat.liveResources().stream().map(LiveResource::context).toList();
  }

  @Override
  public long liveBytes() {
    return gpu.memoryStats().deviceLiveBytes();
  }

  @Override
  public void forget() {
    dropStatics();
  }

  private static void dropStatics() {
    gpu = null;
    module = null;
    KEPT.clear();
  }

  @Override
  public void shutDown() {
    Cleat.shutdown();
  }
}
