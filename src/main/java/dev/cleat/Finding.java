package dev.cleat;

import java.io.Serializable;

/**
 * One thing that {@link Cleat#diagnose} found.
 *
 * @param level how much it matters
 * @param topic what it is about, such as {@code "driver"} or {@code "device 0"}
 * @param text what was found, for people to read
 * @param remedy what to do about it; empty only where all is well
 */
public record Finding(Level level, String topic, String text, String remedy)
    implements Serializable {
  /** How much a finding matters. */
  public enum Level {
    /** Nothing needs doing. */
    OK,
    /** A program may run into it. */
    WARNING,
    /** It stands in the way of the driver, or of one device. */
    ERROR
  }
}
