package dev.cleat;

/**
 * There is no room for an allocation, on the device or within the context's limit. The message
 * gives the figures and the largest holders. The context stays usable.
 */
public final class CudaOutOfMemoryException extends CudaException {
  private static final long serialVersionUID = 1;

  /**
   * Makes an exception.
   *
   * @param code the driver's {@code CUresult}
   * @param message what went wrong
   */
  public CudaOutOfMemoryException(int code, String message) {
    super(code, message);
  }
}
