package dev.cleat.stress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.CharMatcher;
import dev.cleat.CudaContext;
import dev.cleat.junit.Simulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Samples of what this process takes from the machine. */
final class Footprint {
  private record Sample(long hostMib, long threads, long descriptors, long deviceMib) {}

  private final List<Sample> samples = new ArrayList<>();
  private final boolean ownUse = !Simulator.isActive() && ownDeviceMib().isPresent();

  String deviceMeasure() {
    return ownUse ? "this process's, from nvidia-smi" : "the total less the driver's free memory";
  }

  /** Takes a sample, and returns it as text. */
  String sample(CudaContext gpu) throws IOException {
    long descriptors;
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      descriptors = open.count();
    }
    long hostMib = status("VmRSS:") >> 10;
    long threads = status("Threads:");
    // Only the lowest samples count, so one that nvidia-smi fails to give is left high.
    long deviceMib =
        ownUse
            ? ownDeviceMib().orElse(gpu.device().totalMemory() >> 20)
            : (gpu.device().totalMemory() - gpu.freeDeviceMemory()) >> 20;
    samples.add(new Sample(hostMib, threads, descriptors, deviceMib));
    return String.format(
        Locale.ROOT,
        "host %5d MiB, %3d threads, %3d descriptors, device %5d MiB",
        hostMib,
        threads,
        descriptors,
        deviceMib);
  }

  /** The allowances cover the JIT compiler, one step of each pool, and threads that are ending. */
  void assertFlat() {
    assertFlat("host memory in MiB", Sample::hostMib, 64);
    assertFlat("threads", Sample::threads, 4);
    assertFlat("descriptors", Sample::descriptors, 4);
    assertFlat("device memory in MiB", Sample::deviceMib, 64);
  }

  /** Noise only adds to a sample, and a leak raises the floor. */
  private void assertFlat(String what, ToLongFunction<Sample> figure, long allowance) {
    int third = Math.max(1, samples.size() / 3);
    long early = samples.stream().limit(third).mapToLong(figure).min().orElseThrow();
    long late = samples.stream().skip(samples.size() - third).mapToLong(figure).min().orElseThrow();
    System.out.printf(Locale.ROOT, "%s: %d at first, %d at last%n", what, early, late);
    assertThat(late).as(what).isLessThanOrEqualTo(early + allowance);
  }

  private static long status(String field) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith(field))
        .mapToLong(line -> Long.parseLong(CharMatcher.inRange('0', '9').retainFrom(line)))
        .findFirst()
        .orElseThrow();
  }

  /** In a container, nvidia-smi often lists no process, or lists it under another number. */
  private static OptionalLong ownDeviceMib() {
    String prefix = ProcessHandle.current().pid() + ", ";
    try {
      Process smi =
          new ProcessBuilder(
                  "nvidia-smi",
                  "--query-compute-apps=pid,used_memory",
                  "--format=csv,noheader,nounits")
              .redirectErrorStream(true)
              .start();
      try {
        if (!smi.waitFor(20, TimeUnit.SECONDS)) {
          return OptionalLong.empty();
        }
        return new String(smi.getInputStream().readAllBytes(), UTF_8)
            .lines()
            .filter(line -> line.matches(prefix + "[1-9][0-9]*"))
            .mapToLong(line -> Long.parseLong(line.substring(prefix.length())))
            .max();
      } finally {
        smi.destroyForcibly();
      }
    } catch (IOException | InterruptedException e) {
      return OptionalLong.empty();
    }
  }
}
