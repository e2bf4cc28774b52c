package dev.cleat.stress;

import dev.cleat.CudaArray;
import dev.cleat.CudaBuffer;
import dev.cleat.CudaMemory;
import dev.cleat.DeviceBuffer;
import dev.cleat.ManagedBuffer;
import dev.cleat.PinnedBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A buffer or an array, and what it will hold once its queued work has run. One thread has it at a
 * time.
 */
final class Cell {
  final Owner owner;

  /** The bytes that it takes from the budget. */
  final int weight;

  byte[] model;

  /** Where it lies, if it is a direct buffer's bytes that may be pinned again. */
  PinOperations.@Nullable Place place;

  /** Whether it was pinned over bytes that may have been registered still. */
  boolean mayOverlap;

  private CudaMemory memory;
  private int bytesPastAlignment;
  private boolean closed;

  Cell(Owner owner, CudaMemory memory, byte[] model) {
    this.owner = owner;
    this.memory = memory;
    this.model = model;
    this.weight = model.length;
  }

  Cell(Owner owner, PinnedBuffer pinned, byte[] model, PinOperations.Place place) {
    this(owner, pinned, model);
    this.place = place;
    this.bytesPastAlignment = place.memory().alignmentOffset(place.start(), Integer.BYTES);
  }

  int size() {
    return model.length;
  }

  boolean isPinned() {
    return memory instanceof PinnedBuffer;
  }

  boolean isManaged() {
    return memory instanceof ManagedBuffer;
  }

  boolean isArray() {
    return memory instanceof CudaArray;
  }

  boolean isClosed() {
    return closed;
  }

  /** The first offset whose address is a multiple of a power of two, or else the size. */
  int firstAligned(int alignment) {
    return Math.min(size(), -bytesPastAlignment & (alignment - 1));
  }

  /** The bytes from the first aligned int on. */
  int wordBytes() {
    return size() - firstAligned(Integer.BYTES);
  }

  CudaMemory whole() {
    return memory;
  }

  CudaArray array() {
    return (CudaArray) memory;
  }

  CudaBuffer buffer() {
    return (CudaBuffer) memory;
  }

  CudaBuffer slice(int offset, int length) {
    if (length == size()) {
      return buffer();
    } else if (memory instanceof PinnedBuffer pinned) {
      return pinned.slice(offset, length);
    } else if (memory instanceof ManagedBuffer managed) {
      return managed.slice(offset, length);
    }
    return ((DeviceBuffer) memory).slice(offset, length);
  }

  /** Writes pinned or managed memory from the host. */
  void put(int offset, byte[] bytes) {
    if (memory instanceof PinnedBuffer pinned) {
      pinned.put(offset, bytes);
    } else {
      ((ManagedBuffer) memory).put(offset, bytes);
    }
  }

  /** Reads pinned or managed memory from the host. */
  void get(byte[] bytes) {
    if (memory instanceof PinnedBuffer pinned) {
      pinned.get(0, bytes);
    } else {
      ((ManagedBuffer) memory).get(0, bytes);
    }
  }

  ByteBuffer modelWords() {
    return ByteBuffer.wrap(model).order(ByteOrder.nativeOrder());
  }

  /** Lets go of all but a slice, which alone must then keep the memory from the Cleaner. */
  void narrow(int offset, int length) {
    memory = slice(offset, length);
    model = Arrays.copyOfRange(model, offset, offset + length);
    bytesPastAlignment += offset;
    // Only the Cleaner can unpin it now, and until then another driver context cannot pin it.
    place = null;
  }

  void expect(int offset, byte[] found) {
    int at = Arrays.mismatch(model, offset, offset + found.length, found, 0, found.length);
    if (at >= 0) {
      throw new AssertionError(
          String.format(
              Locale.ROOT,
              "Byte %d of a %s in %s is %d, and the model has %d.",
              offset + at,
              memory,
              owner.context,
              found[at],
              model[offset + at]));
    }
  }

  void close() {
    closed = true;
    if (isArray()) {
      array().close();
    } else {
      buffer().close();
    }
  }
}
