package dev.cleat;

import java.util.List;

/** There is no usable driver or device. The message says what was found and what to do. */
public final class CudaUnavailableException extends CudaException {
  private static final long serialVersionUID = 1;

  /** An immutable list, which can be serialised. */
  @SuppressWarnings("serial")
  private final List<Finding> findings;

  /**
   * Makes an exception without findings.
   *
   * @param code the driver's {@code CUresult}
   * @param message what went wrong
   */
  public CudaUnavailableException(int code, String message) {
    this(code, message, List.of());
  }

  /**
   * Makes an exception.
   *
   * @param code the driver's {@code CUresult}
   * @param message what went wrong
   * @param findings what {@link #findings} is to give
   */
  public CudaUnavailableException(int code, String message, List<Finding> findings) {
    super(code, message);
    this.findings = List.copyOf(findings);
  }

  /**
   * Returns what {@link Cleat#diagnose} would have found when this was thrown, but for the
   * self-test.
   */
  public List<Finding> findings() {
    // One that release 0.1 serialised has none.
    return findings == null ? List.of() : findings;
  }
}
