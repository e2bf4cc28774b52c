package dev.cleat;

/** A failure of the driver or the device. The call that threw it has left nothing behind. */
public class CudaException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The driver's status. */
  private final int code;

  /**
   * Makes an exception.
   *
   * @param code the driver's {@code CUresult}
   * @param message what went wrong
   */
  public CudaException(int code, String message) {
    super(message);
    this.code = code;
  }

  /** {@return the driver's {@code CUresult}} */
  public int code() {
    return code;
  }
}
