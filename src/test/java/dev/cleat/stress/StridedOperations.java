package dev.cleat.stress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.CudaMemory;
import dev.cleat.CudaStream;
import dev.cleat.stress.Owner.Lane;
import dev.cleat.stress.Patch.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The model's copies of rows and regions, between cells of any kinds and Java's memory. */
final class StridedOperations {
  private StridedOperations() {}

  /** Copies on any stream, and often closes the source at once. */
  static void copy(Step step) {
    Cell from = step.takeAny();
    Cell to = step.oneIn(8) ? from : step.takeAny();
    if (from != null && to != null) {
      Lane lane = step.lane(step.world.anyOwner(step.random));
      DataOperations.sometimesDelay(step, lane);
      copy(step, lane.stream, from, to).run();
      DataOperations.sometimesReplace(step, from, to);
    }
  }

  /** Queues the copy, if the cells allow one, and returns what it does to the model. */
  static Runnable copy(Step step, CudaStream stream, Cell from, Cell to) {
    int sourceTexel = Patch.texelSize(from);
    int targetTexel = Patch.texelSize(to);
    if (Math.min(from.size(), to.size()) < Math.max(sourceTexel, targetTexel)
        || (from.isArray() && to.isArray() && sourceTexel != targetTexel)) {
      return () -> {};
    }
    Shape shape = Shape.within(step, from, to);
    Patch source = Patch.anywhere(step, from, shape);
    Patch target = Patch.anywhere(step, to, shape);
    if (source.overlaps(target)) {
      return () -> {};
    }
    stream.copy(source.view(step), target.view(step));
    return () -> target.write(source.read());
  }

  static void exchangeWithJava(Step step) {
    Cell cell = step.takeAny();
    if (cell != null) {
      exchangeWithJava(step, step.lane(step.world.anyOwner(step.random)).stream, cell);
    }
  }

  static void exchangeWithJava(Step step, CudaStream stream, Cell cell) {
    if (cell.size() == 0) {
      return;
    }
    Patch patch = Patch.anywhere(step, cell, Shape.within(step, cell, cell));
    CudaMemory view = patch.view(step);
    byte[] bytes = step.noise((int) view.size());
    if (step.oneIn(3)) {
      stream.copy(view, bytes);
      assertThat(Arrays.mismatch(bytes, patch.read()))
          .as("the first wrong byte of a %s in a %s", view, cell.whole())
          .isEqualTo(-1);
      return;
    }
    patch.write(bytes);
    if (step.oneIn(8)) {
      stream.copy(ByteBuffer.wrap(bytes).asReadOnlyBuffer(), view);
    } else {
      stream.copy(bytes, view);
    }
    // The copy has read the array by now, or the data will show it.
    Arrays.fill(bytes, (byte) 0);
  }
}
