package dev.cleat;

/** There is no usable driver or device. The message says what was found and what to do. */
public final class CudaUnavailableException extends CudaException {
  private static final long serialVersionUID = 1;

  /**
   * Makes an exception.
   *
   * @param code the driver's {@code CUresult}
   * @param message what went wrong
   */
  public CudaUnavailableException(int code, String message) {
    super(code, message);
  }
}
