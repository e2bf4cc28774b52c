package dev.cleat.stress;

import dev.cleat.CudaStream;
import dev.cleat.ManagedAdvice;
import dev.cleat.ManagedBuffer;

/** The model's operations that move managed memory's pages. They must change no byte. */
final class ManagedOperations {
  /** On a GPU, pages that go back and forth are slow. */
  static final int LARGEST = 1 << 20;

  private ManagedOperations() {}

  static void movePages(Step step) {
    Cell cell = step.take();
    if (cell != null && cell.isManaged()) {
      movePages(step, step.lane(step.near(cell.owner)).stream, cell);
    }
  }

  static void movePages(Step step, CudaStream stream, Cell cell) {
    int length = step.length(cell.size());
    ManagedBuffer pages = (ManagedBuffer) cell.slice(step.offset(cell, length), length);
    switch (step.random.nextInt(3)) {
      case 0 -> stream.prefetch(pages);
      case 1 -> stream.prefetchToHost(pages);
      default -> pages.advise(step.anyOf(ManagedAdvice.values()));
    }
  }
}
