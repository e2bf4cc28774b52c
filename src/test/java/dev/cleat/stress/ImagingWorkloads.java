package dev.cleat.stress;

import static dev.cleat.TexelFormat.INT32;
import static dev.cleat.stress.Workload.expect;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.CudaArray;
import dev.cleat.CudaContext;
import dev.cleat.CudaModule;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Dim3;
import dev.cleat.KernelStruct;
import dev.cleat.LaunchConfig;
import dev.cleat.ManagedAdvice;
import dev.cleat.ManagedBuffer;
import dev.cleat.PinnedBuffer;
import dev.cleat.Sampler;
import dev.cleat.testing.Kernels;
import java.nio.ByteBuffer;

/** The bodies of the {@link Workload}s for arrays, rows, managed memory and pinning. */
final class ImagingWorkloads {
  private static final Dim3 SQUARE = Dim3.of(2, 2);

  private ImagingWorkloads() {}

  /** The second array is likely to be the first one again, which another context has written. */
  static void arrays(CudaContext gpu) {
    try (CudaContext earlier = CudaContext.open(0);
        CudaArray array = earlier.allocateArray(INT32, SQUARE)) {
      earlier.stream().copy(new int[] {1, 2, 3, 4}, array);
    }
    try (CudaArray array = gpu.allocateArray(INT32, SQUARE)) {
      gpu.stream().copy(new int[] {5, 6}, array.region(1, 0, 0, Dim3.of(1, 2)));
      expect(gpu.stream(), array, 0, 5, 0, 6);
    }
    // Otherwise a second run would get this context's own array back, which is not cleared.
    gpu.trim();
  }

  static void textures(CudaContext gpu) {
    CudaStream stream = gpu.stream();
    try (CudaModule module = Kernels.loadSampling(gpu);
        CudaArray from = gpu.allocateArray(INT32, SQUARE);
        CudaArray to = gpu.allocateArray(INT32, SQUARE)) {
      stream.copy(new int[] {1, 2, 3, 4}, from);
      stream.launch(
          module.kernel("blit"),
          LaunchConfig.of(Dim3.of(1), SQUARE),
          KernelStruct.of(from.texture(Sampler.nearest()), to.surface(), 10));
      expect(stream, to, 11, 12, 13, 14);
    }
  }

  /** The copy within the pinned buffer passes through device memory. */
  static void rows(CudaContext gpu) {
    try (PinnedBuffer pinned = gpu.allocatePinned(16)) {
      pinned.put(0, new int[] {1, 2, 3, 4});
      gpu.stream().copy(pinned.rows(0, 4, 2, 8), pinned.rows(4, 4, 2, 8));
      expect(gpu.stream(), pinned, 1, 1, 3, 3);
    }
  }

  static void isolatedRows(CudaContext gpu) {
    try (CudaContext apart = CudaContext.builder(0).isolated().open();
        DeviceBuffer near = gpu.allocate(8)) {
      DeviceBuffer far = apart.stream().upload(new int[] {1, 2, 3});
      apart.stream().copy(far.rows(0, 4, 2, 8), near);
      expect(apart.stream(), near, 1, 3);
    }
  }

  static void managed(CudaContext gpu) {
    CudaStream stream = gpu.stream();
    int[] found = new int[2];
    try (ManagedBuffer managed = gpu.allocateManaged(8)) {
      managed.put(0, new int[] {1, 2});
      managed.advise(ManagedAdvice.PREFER_DEVICE);
      stream.prefetch(managed);
      stream.fillInts(managed.slice(4, 4), 3);
      stream.prefetchToHost(managed);
      managed.get(0, found);
    }
    assertThat(found).containsExactly(1, 3);
  }

  /** The whole takes a registration on each side of the middle's, and all go before the last. */
  static void pin(CudaContext gpu) {
    ByteBuffer memory = ByteBuffer.allocateDirect(13).position(1).slice();
    try (PinnedBuffer middle = gpu.pin(memory.slice(4, 4));
        PinnedBuffer whole = gpu.pin(memory)) {
      gpu.stream().copy(new int[] {1, 2, 3}, whole);
      expect(gpu.stream(), middle, 2);
    }
    try (PinnedBuffer again = gpu.pin(memory)) {
      expect(gpu.stream(), again, 1, 2, 3);
    }
  }
}
