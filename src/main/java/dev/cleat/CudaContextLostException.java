package dev.cleat;

/**
 * A kernel faulted, or other code reset the device. Every later call in the context throws this
 * with the same first cause, and closing is still safe. After a reset a new context works; after a
 * fault it may take a new process.
 */
public final class CudaContextLostException extends CudaException {
  private static final long serialVersionUID = 1;

  /**
   * Makes an exception.
   *
   * @param code the driver's {@code CUresult}
   * @param message what went wrong
   */
  public CudaContextLostException(int code, String message) {
    super(code, message);
  }
}
