package dev.cleat.internal;

import jdk.jfr.FlightRecorder;

/** Whether {@link FlightEvents} may be touched. A runtime need not have Flight Recorder at all. */
final class Flight {
  private static final boolean PRESENT =
      ModuleLayer.boot()
          .findModule("jdk.jfr")
          .filter(Flight.class.getModule()::canRead)
          .isPresent();

  private Flight() {}

  static boolean isOn() {
    return PRESENT && FlightRecorder.isInitialized();
  }
}
