package dev.cleat.internal.compile;

import static com.google.common.base.Preconditions.checkArgument;

import dev.cleat.internal.loader.NativeSystem;
import java.util.List;
import java.util.Optional;

/**
 * Refuses C++'s {@code long} on Windows. It has 32 bits there, so the same Java program would
 * compute other results than on Linux, and compiled code keeps no trace of it.
 */
public final class PlainLongs {
  private static final boolean ARE_NARROW = NativeSystem.current() == NativeSystem.WINDOWS;

  private PlainLongs() {}

  /** Checks a source, and the macros that its options define. */
  static void check(String source, List<String> options) {
    check("The source", source);
    for (String option : options) {
      if (ARE_NARROW && option.matches("(?s)\\s*(-D|--?define-macro|\\w+(\\([^)]*\\))?=).*")) {
        check("An option", option);
      }
    }
  }

  /** Checks any piece of C++, which {@code subject} names at the start of a sentence. */
  public static void check(String subject, String text) {
    if (ARE_NARROW) {
      Optional<String> place = PlainLongFinder.find(text);
      checkArgument(
          place.isEmpty(),
          "%s has %s. On Windows, C++'s long has 32 bits, not Java's 64. Write int, or the forms"
              + " of long long, such as 1LL, longlong2, llabs and LLONG_MAX.",
          subject,
          place.orElse(""));
    }
  }
}
