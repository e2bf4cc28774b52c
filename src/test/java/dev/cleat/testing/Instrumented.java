package dev.cleat.testing;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

/** Whether the tests run under compute-sanitizer. */
public final class Instrumented {
  private Instrumented() {}

  public static boolean isOn() {
    return System.getenv("CLEAT_TEST_INSTRUMENTED") != null;
  }

  /** For a test that takes the driver away from a child. */
  public static void assumeTheDriverCanBeHidden() {
    assumeFalse(isOn(), "compute-sanitizer loads NVIDIA's driver into every process");
  }
}
