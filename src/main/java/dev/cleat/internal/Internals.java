package dev.cleat.internal;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * How Cleat's other packages get at the handles inside the classes of {@code dev.cleat}. This
 * package lies below that one, so it knows them only as objects.
 */
public final class Internals {
  /** Set as {@code CudaStream} is initialised, which comes before any context or buffer exists. */
  private static volatile @Nullable Door door;

  private Internals() {}

  /** What {@code dev.cleat} opens. */
  public interface Door {
    /** The handle that takes this thread's work on a stream: its own, or its capture's. */
    Handle queue(Object stream);

    /** A buffer's handle, and its place in what that names. */
    Region region(Object buffer);

    /** A {@code DeviceBuffer} over a region. */
    Object deviceBuffer(Region region);
  }

  /** Called once. */
  public static void install(Door opened) {
    door = opened;
  }

  /** The door. */
  public static Door door() {
    return requireNonNull(door);
  }
}
