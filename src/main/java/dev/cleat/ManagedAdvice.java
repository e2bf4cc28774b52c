package dev.cleat;

/** A hint about where the pages of a {@link ManagedBuffer} should be. It changes no result. */
public enum ManagedAdvice {
  // In the order of cleat/c/managed.h.

  /** Takes back all earlier advice. */
  NONE,
  /** Each reader gets a copy of the pages, and a write is slow. */
  READ_MOSTLY,
  /** The pages stay on the device if they can. */
  PREFER_DEVICE,
  /** The pages stay on the host if they can. */
  PREFER_HOST,
  /** The device reaches the pages wherever they are, without a fault. */
  ACCESSED_BY_DEVICE
}
