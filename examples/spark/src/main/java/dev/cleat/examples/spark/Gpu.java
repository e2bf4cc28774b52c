package dev.cleat.examples.spark;

import static java.util.Objects.requireNonNull;

import dev.cleat.CudaContext;
import dev.cleat.CudaScope;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Kernel;
import dev.cleat.LaunchConfig;
import dev.cleat.PinnedBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;

/** One device of an executor. Several tasks may use it at once. */
final class Gpu {
  private static final int BATCH = 1 << 16;
  private static final long BATCH_BYTES = (long) BATCH * Integer.BYTES;
  private static final LaunchConfig GRID = LaunchConfig.of(16, 256);

  private final CudaContext context;
  private final Kernel sum;

  Gpu(CudaContext context) {
    this.context = context;
    try (InputStream ptx = requireNonNull(Gpu.class.getResourceAsStream("/sum.ptx"))) {
      sum = context.loadModule(ptx.readAllBytes()).kernel("sum");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Streams a partition through two pinned buffers, filling one while the other is copied. If the
   * partition throws, the scope closes everything, with work still queued on it.
   */
  long sum(Iterator<Integer> partition) {
    try (CudaScope scope = new CudaScope()) {
      CudaStream stream = scope.add(context.newStream());
      DeviceBuffer total = scope.add(stream.upload(new long[1]));
      DeviceBuffer values = scope.add(stream.allocate(BATCH_BYTES));
      PinnedBuffer[] ring = {
        scope.add(context.allocatePinned(BATCH_BYTES)),
        scope.add(context.allocatePinned(BATCH_BYTES))
      };
      int[] batch = new int[BATCH];
      for (int turn = 0; partition.hasNext(); turn = 1 - turn) {
        int count = 0;
        while (count < BATCH && partition.hasNext()) {
          batch[count++] = partition.next();
        }
        ring[turn].put(0, batch, 0, count); // Waits for this buffer's last copy, and no more.
        stream.copy(ring[turn].slice(0, (long) count * Integer.BYTES), values);
        stream.launch(sum, GRID, values, count, total);
      }
      long[] result = new long[1];
      stream.copy(total, result);
      return result[0];
    }
  }

  @Override
  public String toString() {
    return context.toString();
  }
}
