package dev.cleat.testing;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

/** Whether the tests run under compute-sanitizer. */
public final class Instrumented {
  private Instrumented() {}

  public static boolean isOn() {
    return System.getenv("CLEAT_TEST_INSTRUMENTED") != null;
  }

  /**
   * Runs a check on the driver's free memory or on the count of descriptors. compute-sanitizer
   * keeps some of both for itself, so there the rest of the test runs without the check.
   */
  public static void checkUnlessOn(Runnable check) {
    if (!isOn()) {
      check.run();
    }
  }

  /** For a test that takes the driver away from a child. */
  public static void assumeTheDriverCanBeHidden() {
    assumeFalse(isOn(), "compute-sanitizer loads NVIDIA's driver into every process");
  }
}
