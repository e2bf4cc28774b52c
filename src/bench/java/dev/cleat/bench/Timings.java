package dev.cleat.bench;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Runs the JMH benchmarks. The sides take turns within one JVM, since the difference between two
 * processes is larger than some of the differences to be found.
 */
final class Timings {
  private static final List<String> JAVA = List.of("cleat", "presets", "jcuda");
  private static final List<String> ALL = List.of("cleat", "c++", "presets", "jcuda");
  private static final List<String> WITH_CPP = List.of("cleat", "c++");
  private static final long[] ARRAY_SIZES = {
    4, 1 << 10, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26, 1 << 28, 1 << 30
  };

  private record Task(String figure, String benchmark, long size, int threads) {
    Task(String benchmark, long size) {
      this(size == 0 ? benchmark : benchmark + "." + size, benchmark, size, 1);
    }

    /** Lets the compiler finish with the code of each side. */
    Task warm(List<String> sides) throws RunnerException {
      for (String side : sides) {
        run(side, 100);
      }
      return this;
    }

    void measure(List<String> sides, int rounds) throws RunnerException {
      for (int round = 0; round < (Main.REHEARSAL ? 1 : rounds); round++) {
        for (String side : sides) {
          for (IterationResult result : run(side, size < 1 << 24 ? 10 : 30)) {
            Main.report(figure, side, 1 / result.getPrimaryResult().getScore());
          }
        }
      }
    }

    private Iterable<IterationResult> run(String side, int millis) throws RunnerException {
      TimeValue time = TimeValue.milliseconds(Main.REHEARSAL ? 2 : millis);
      Options options =
          new OptionsBuilder()
              .include("\\." + benchmark + "$")
              .param("library", side)
              .param("size", Long.toString(size))
              .threads(threads)
              .forks(0)
              .warmupIterations(1)
              .warmupTime(time)
              .measurementIterations(size < 1 << 30 ? 3 : 2)
              .measurementTime(time)
              .mode(Mode.Throughput)
              .timeUnit(TimeUnit.NANOSECONDS)
              .shouldFailOnError(true)
              .verbosity(VerboseMode.SILENT)
              .build();
      return new Runner(options).runSingle().getAggregatedResult().getIterationResults();
    }
  }

  private Timings() {}

  static void allocations() throws RunnerException {
    new Task("Allocations.device", 0).warm(ALL).measure(ALL, 6);
    new Task("Allocations.threads", "Allocations.device", 0, 8).measure(JAVA, 3);
    new Task("Allocations.mixed", 0).warm(JAVA).measure(JAVA, 3);
    // The presets call NVIDIA's runtime library here, and that cannot run on the simulator.
    List<String> sides = Main.REHEARSAL ? List.of("cleat", "jcuda") : JAVA;
    new Task("Allocations.pinned", 0).warm(List.of("cleat")).measure(sides, 2);
  }

  static void launches() throws RunnerException {
    List<String> peers = List.of("presets", "jcuda");
    for (Task task : List.of(new Task("Launches.kernel", 0), new Task("Launches.graph", 1))) {
      task.warm(ALL).measure(WITH_CPP, 12);
      task.measure(peers, 2);
    }
    new Task("Launches.graph", 10).measure(ALL, 2);
  }

  static void arrays() throws RunnerException {
    for (String benchmark : List.of("Copies.up", "Copies.down")) {
      new Task(benchmark, 4).warm(JAVA);
      for (long size : ARRAY_SIZES) {
        new Task(benchmark, size).measure(JAVA, size < 1 << 22 ? 3 : 1);
      }
    }
  }

  static void pinnedCopies() throws RunnerException {
    for (String benchmark : List.of("PinnedCopies.up", "PinnedCopies.down")) {
      new Task(benchmark, 4).warm(List.of("cleat"));
      new Task(benchmark, 1 << 20).measure(WITH_CPP, 6);
      new Task(benchmark, 1 << 28).measure(WITH_CPP, 1);
    }
  }
}
