package dev.cleat.stress;

import dev.cleat.PinnedBuffer;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The model's operations that pin parts of direct buffers, at any alignment. */
final class PinOperations {
  /** A direct buffer, what it holds outside its cell, and where the cell starts in it. */
  @SuppressWarnings("ArrayRecordComponent") // Places are never compared.
  record Place(ByteBuffer memory, byte[] model, int start) {}

  private static final int LARGEST = 1 << 20;

  private PinOperations() {}

  static void pin(Step step) {
    if (step.world.buffers.size() > 8 * step.world.threads) {
      DataOperations.closeABuffer(step);
      return;
    }
    byte[] model = step.noise(1 + step.upTo(step.oneIn(8) ? LARGEST : 64 << 10));
    ByteBuffer memory = ByteBuffer.allocateDirect(model.length).put(0, model);
    pinAnyPart(step, step.world.anyOwner(step.random), memory, model, /* again= */ false);
  }

  /**
   * Moves a cell to another part of its direct buffer, while it may have work queued. The old part
   * is closed before or after the new one is pinned, and the new one must see what that work wrote.
   */
  static void pinAgain(Step step) {
    Cell old = step.take();
    for (int tries = 0; tries < 3 && old != null && old.place == null; tries++) {
      old = step.take();
    }
    if (old == null || old.place == null) {
      return;
    }
    if (step.oneIn(2)) {
      DataOperations.fill(step, old);
    }
    Place place = old.place;
    System.arraycopy(old.model, 0, place.model(), place.start(), old.size());
    if (step.oneIn(2)) {
      pinAnyPart(step, step.near(old.owner), place.memory(), place.model(), /* again= */ true);
      step.close(old);
      return;
    }
    step.close(old);
    // If another thread is closing the context, the old part may be open still.
    if (!old.owner.mayBeClosed()) {
      Owner owner = step.world.anyOwner(step.random);
      pinAnyPart(step, owner, place.memory(), place.model(), /* again= */ true);
    }
  }

  private static void pinAnyPart(
      Step step, Owner owner, ByteBuffer memory, byte[] model, boolean again) {
    int size = step.oneIn(2) ? step.length(model.length) : step.random.nextInt(model.length);
    int start = step.random.nextInt(model.length - size + 1);
    if (!step.world.reserve(size)) {
      return;
    }
    PinnedBuffer pinned;
    try {
      pinned = step.involve(owner).context.pin(memory.slice(start, size));
    } catch (IllegalStateException e) {
      step.world.refund(size);
      throw e;
    }
    byte[] part = Arrays.copyOfRange(model, start, start + size);
    Cell cell = step.hold(new Cell(owner, pinned, part, new Place(memory, model, start)));
    cell.mayOverlap = again;
    // Few cells span two registrations, and those might not live to be filled otherwise.
    if (step.oneIn(3)) {
      DataOperations.fill(step, cell);
    }
  }
}
