package dev.cleat.interop;

import static dev.cleat.interop.PresetsProgram.check;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_N;
import static org.bytedeco.cuda.global.cublas.cublasCreate_v2;
import static org.bytedeco.cuda.global.cublas.cublasDestroy_v2;
import static org.bytedeco.cuda.global.cublas.cublasSetStream_v2;
import static org.bytedeco.cuda.global.cublas.cublasSgemm_v2;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.cleat.CudaBorrow;
import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.LaunchConfig;
import dev.cleat.PinnedBuffer;
import dev.cleat.testing.ChildJvm;
import dev.cleat.testing.Kernels;
import java.nio.file.Path;
import java.util.Random;
import org.bytedeco.cuda.cublas.cublasContext;
import org.bytedeco.javacpp.FloatPointer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class PresetsTypesTest {
  @TempDir Path cache;

  private String run(Class<?> main) throws Exception {
    return new ChildJvm(main).options("-Dorg.bytedeco.javacpp.cachedir=" + cache).run().expect(0);
  }

  static final class Types {
    public static void main(String[] args) {
      try (CudaContext gpu = CudaContext.open(0)) {
        DeviceBuffer device = gpu.allocate(64);
        PinnedBuffer pinned = gpu.allocatePinned(8);
        pinned.put(0, new int[] {4, 2});
        try (CudaBorrow raw = gpu.stream().borrow(device, pinned)) {
          assertThat(Presets.stream(raw).address()).isEqualTo(raw.stream());
          assertThat(Presets.context(raw).address()).isEqualTo(raw.context());
          assertThat(Presets.pointer(raw, device).capacity()).isEqualTo(64);
          assertThat(Presets.doubles(raw, device).capacity()).isEqualTo(8);
          FloatPointer tail = Presets.floats(raw, device.slice(16, 48));
          assertThat(tail.address()).isEqualTo(raw.address(device) + 16);
          assertThat(tail.limit()).isEqualTo(12);
          assertThat(Presets.ints(raw, pinned).capacity()).isEqualTo(2);
          assertThatIllegalArgumentException()
              .isThrownBy(() -> Presets.floats(raw, device.slice(2, 8)))
              .withMessageContaining("multiple of 4");
          tail.close();
        }
        gpu.stream().fillInts(device, 1);
        gpu.stream().synchronize();
        System.out.println("typed");
      }
    }
  }

  @Test
  void aBorrowsHandlesComeAsThePresetsTypesAndOwnNothing() throws Exception {
    assertThat(run(Types.class)).contains("typed");
  }

  static final class Product {
    private static final int N = 192;

    public static void main(String[] args) {
      Presets.useCleatRuntime();
      float[] a = smallNumbers(1);
      float[] b = smallNumbers(2);
      float[] product = new float[N * N];
      try (CudaContext gpu = CudaContext.open(0)) {
        CudaStream stream = gpu.stream();
        cublasContext cublas = new cublasContext();
        try (CudaBorrow raw = stream.borrow()) {
          check(cublasCreate_v2(cublas));
          check(cublasSetStream_v2(cublas, Presets.stream(raw)));
        }
        var delay = Kernels.load(gpu).kernel("stall");
        DeviceBuffer result = stream.allocate(4L * N * N);
        // The first round loads cuBLAS's kernel, which waits. The second is still queued at the
        // close.
        for (int round = 0; round < 2; round++) {
          try (DeviceBuffer left = stream.upload(a);
              DeviceBuffer right = stream.upload(b)) {
            stream.fillInts(result, 0);
            stream.launch(delay, LaunchConfig.of(1, 1), stream.upload(new int[3]), 300_000_000L);
            try (CudaBorrow raw = stream.borrow(left, right, result)) {
              check(
                  cublasSgemm_v2(
                      cublas,
                      CUBLAS_OP_N,
                      CUBLAS_OP_N,
                      N,
                      N,
                      N,
                      new FloatPointer(new float[] {1}),
                      Presets.floats(raw, left),
                      N,
                      Presets.floats(raw, right),
                      N,
                      new FloatPointer(new float[] {0}),
                      Presets.floats(raw, result),
                      N));
            }
          }
          CudaStream other = gpu.newStream();
          for (int i = 0; i < 4; i++) {
            other.fillInts(gpu.allocate(4L * N * N), -1);
          }
          stream.copy(result, product);
        }
        try (CudaBorrow raw = stream.borrow()) {
          check(cublasDestroy_v2(cublas));
        }
      }
      assertThat(product).isEqualTo(multiply(a, b));
      System.out.println("multiplied");
    }

    /** Their products and sums are exact. */
    private static float[] smallNumbers(int seed) {
      Random random = new Random(seed);
      float[] matrix = new float[N * N];
      for (int i = 0; i < matrix.length; i++) {
        matrix[i] = 1 + random.nextInt(9);
      }
      return matrix;
    }

    private static float[] multiply(float[] a, float[] b) {
      float[] product = new float[N * N];
      for (int column = 0; column < N; column++) {
        for (int k = 0; k < N; k++) {
          for (int row = 0; row < N; row++) {
            product[column * N + row] += a[k * N + row] * b[column * N + k];
          }
        }
      }
      return product;
    }
  }

  @Test
  void cublasMultipliesBuffersThatAreClosedStraightAfterTheCall() throws Exception {
    assumeFalse(PresetsTest.simulated(), "cuBLAS needs a GPU");
    assertThat(run(Product.class)).contains("multiplied");
  }
}
