package dev.cleat.internal;

/** What a handle names. */
public enum Kind {
  CONTEXT("CudaContext"),
  STREAM("CudaStream"),
  EVENT("CudaEvent"),
  MODULE("CudaModule"),
  GRAPH("CudaGraph"),
  DEVICE_BUFFER("DeviceBuffer"),
  PINNED_BUFFER("PinnedBuffer");

  private final String type;

  Kind(String type) {
    this.type = type;
  }

  /** The name of the class that users know it by. */
  public String type() {
    return type;
  }
}
