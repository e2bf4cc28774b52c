package dev.cleat.examples.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Submits the jar to a cluster on loopback: a worker with two simulated GPUs, and two executors.
 */
class TotalsIT {
  @TempDir Path home;

  @Test
  void aTaskThatFailsHalfwayIsRetriedWithTheRightTotalsAndNoLeak() throws Exception {
    String output = submit();

    assertThat(output)
        .contains("Total: " + LongStream.range(0, 2_400_000).sum())
        .contains("The source broke at row 150000.");
    for (long i = 0; i < 8; i++) {
      long total = LongStream.range(i * 300_000, (i + 1) * 300_000).sum();
      assertThat(output)
          .contains("partition=%d, attempt=%d, total=%d,".formatted(i, i == 2 ? 1 : 0, total));
    }
    assertThat(distinct("process=\\d+", output)).hasSize(2);
    assertThat(distinct("process=\\d+, gpu=.*", output)).hasSize(2);
    assertThat(distinct("on device \\d+", output)).containsOnly("on device 0", "on device 1");
    String logs = String.join("", executorLogs());
    assertThat(logs).doesNotContain("Never closed", "cleat-sim:");
    assertThat(logs.lines().filter(line -> line.contains("A task has ended.")))
        .hasSize(9)
        .allMatch(line -> line.endsWith("Tasks still hold: []"));
  }

  private String submit() throws IOException, InterruptedException {
    Files.createSymbolicLink(home.resolve("jars"), Path.of("target/lib").toAbsolutePath());
    Path discovery = home.resolve("find-gpus");
    Files.writeString(
        discovery, "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"0\", \"1\"]}'\n");
    Files.setPosixFilePermissions(discovery, PosixFilePermissions.fromString("rwx------"));
    Path settings = home.resolve("spark.conf");
    Files.writeString(
        settings,
        """
        spark.master local-cluster[1,2,1024]
        spark.worker.resource.gpu.amount 2
        spark.worker.resource.gpu.discoveryScript %s
        spark.executor.resource.gpu.amount 1
        spark.task.resource.gpu.amount 1
        spark.executor.cores 1
        spark.executor.memory 512m
        spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1
        spark.cores.max 2
        spark.scheduler.minRegisteredResourcesRatio 1
        spark.scheduler.maxRegisteredResourcesWaitingTime 3min
        spark.ui.enabled false
        """
            .formatted(discovery));

    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", home + "/jars/*"));
    command.addAll(
        List.of("org.apache.spark.deploy.SparkSubmit", "--class", Totals.class.getName()));
    command.addAll(List.of("--properties-file", settings.toString(), "target/spark.jar"));
    Path log = home.resolve("driver.log");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder
        .environment()
        .putAll(
            Map.of(
                "SPARK_HOME", home.toString(),
                "SPARK_LOCAL_DIRS", home.toString(),
                "SPARK_SCALA_VERSION", "2.13",
                "SPARK_LOCAL_IP", "127.0.0.1",
                "SPARK_LOCAL_HOSTNAME", "127.0.0.1",
                "CLEAT_DRIVER", "sim",
                "CLEAT_SIM_DEVICES", "2",
                "CLEAT_CACHE", "0"));
    Process driver = builder.start();
    try {
      boolean succeeded = driver.waitFor(5, TimeUnit.MINUTES) && driver.exitValue() == 0;
      String output = Files.readString(log);
      assertThat(succeeded).as("the job that wrote:%n%s%n%s", output, executorLogs()).isTrue();
      return output;
    } finally {
      driver.descendants().forEach(ProcessHandle::destroyForcibly);
      driver.destroyForcibly();
    }
  }

  private List<String> executorLogs() throws IOException {
    List<String> logs = new ArrayList<>();
    try (Stream<Path> files = Files.walk(home)) {
      for (Path file : files.filter(each -> each.endsWith("stderr")).toList()) {
        logs.add(Files.readString(file));
      }
    }
    return logs;
  }

  private static List<String> distinct(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(m -> m.group()).distinct().toList();
  }
}
