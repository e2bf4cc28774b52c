package dev.cleat.internal.lifetime;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * How Cleat's other packages get at the handles inside the classes of {@code dev.cleat}. This
 * package lies below that one, so it knows them only as objects.
 */
public abstract class ApiAccess {
  /** Set as {@code CudaStream} is initialised, which comes before any context or buffer exists. */
  private static volatile @Nullable ApiAccess installed;

  /** Called once, by {@code dev.cleat}. */
  public static void install(ApiAccess access) {
    installed = access;
  }

  /** The implementation that was installed. */
  public static ApiAccess get() {
    return requireNonNull(installed);
  }

  /** The handle that takes this thread's work on a stream: its own, or its capture's. */
  public abstract Handle queue(Object stream);

  /** A {@code CudaArray} over a mapped texture. */
  public abstract Object array(Region region);

  /** A {@code DeviceBuffer} over a region. */
  public abstract Object deviceBuffer(Region region);
}
