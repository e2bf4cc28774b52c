package dev.cleat.bench;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** What copies of 1 GiB, and doing nothing, cost the rest of the process. */
final class Health {
  private static final int COPIES = 2;

  /** Keeps the compiler from removing the allocations of {@link #longestStall}. */
  @SuppressWarnings("unused")
  private static volatile byte[] garbage = new byte[0];

  private Health() {}

  static void measure() throws IOException {
    for (String name : List.of("jcuda", "presets", "cleat")) {
      try (Side side = Side.open(name, 1)) {
        Sample sample = Sample.of(1 << 30);
        side.allocate(0, sample.size());
        side.synchronize();
        Runnable up = () -> sample.upload(side);
        Runnable down = () -> sample.download(side);
        Runnable both =
            () -> {
              up.run();
              down.run();
            };
        both.run();
        sample.check();
        Main.report("cpu.up", name, cpuNanos(up));
        Main.report("cpu.down", name, cpuNanos(down));
        Main.report("stall", name, longestStall(both));
        if (!name.equals("presets")) {
          idle(name);
        }
      }
    }
    Main.report("stall", "no copy", longestStall(() -> sleep(300)));
  }

  private static double cpuNanos(Runnable copy) {
    long start = Native.cpuNanos();
    for (int i = 0; i < COPIES; i++) {
      copy.run();
    }
    return (double) (Native.cpuNanos() - start) / COPIES;
  }

  /**
   * The longest that a thread which allocates all the time is held up while work is repeated. That
   * takes in the wait for a critical array, which the collector's own log leaves out.
   */
  private static double longestStall(Runnable work) {
    AtomicBoolean finished = new AtomicBoolean();
    CompletableFuture<Long> longest =
        CompletableFuture.supplyAsync(
            () -> {
              long most = 0;
              for (long last = System.nanoTime(); !finished.get(); ) {
                garbage = new byte[4096];
                long now = System.nanoTime();
                most = Math.max(most, now - last);
                last = now;
              }
              return most;
            });
    long start = System.nanoTime();
    try {
      do {
        work.run();
      } while (System.nanoTime() - start < 300_000_000);
    } finally {
      finished.set(true);
    }
    return (double) longest.join();
  }

  /** One second, with a context, a stream and a buffer open. */
  private static void idle(String name) throws IOException {
    sleep(300);
    long wakeups = wakeups();
    sleep(300); // Counting them sets the JIT compiler to work, the more so with many threads.
    long cpu = Native.cpuNanos();
    sleep(1000);
    Main.report("idle.cpu", name, (double) (Native.cpuNanos() - cpu));
    Main.report("idle.wakeups", name, (double) Math.max(0, wakeups() - wakeups));
  }

  /** How often Cleat's own threads, Java and native, have been taken off a processor. */
  private static long wakeups() throws IOException {
    long count = 0;
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path thread : threads) {
        try {
          if (Files.readString(thread.resolve("comm")).startsWith("cleat")) {
            count += statusFigure(thread, "voluntary_ctxt_switches");
            count += statusFigure(thread, "nonvoluntary_ctxt_switches");
          }
        } catch (NoSuchFileException ended) {
          // A thread that has ended wakes no more.
        }
      }
    }
    return count;
  }

  static long statusFigure(Path task, String name) throws IOException {
    return Files.readAllLines(task.resolve("status")).stream()
        .filter(line -> line.startsWith(name + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .findFirst()
        .orElseThrow();
  }

  private static void sleep(long millis) {
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(millis));
  }
}
