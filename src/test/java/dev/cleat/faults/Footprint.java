package dev.cleat.faults;

import com.google.common.collect.Maps;
import dev.cleat.junit.Simulator;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What this process holds of the operating system and of the simulated driver. */
final class Footprint {
  private Footprint() {}

  static int descriptors() {
    return new File("/proc/self/fd").list().length;
  }

  static int threads() {
    return new File("/proc/self/task").list().length;
  }

  static long residentBytes() throws IOException {
    return 4096 * Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ", 3)[1]);
  }

  /** The simulator's counts by name. NVIDIA's driver gives none. */
  static Map<String, Long> driverObjects() {
    if (!Simulator.isActive()) {
      return Map.of();
    }
    return Maps.toMap(
        List.of(
            "contexts",
            "streams",
            "events",
            "modules",
            "graphs",
            "pools",
            "allocations",
            "device-bytes",
            "host-bytes"),
        Simulator::get);
  }
}
