package dev.cleat.examples.spark;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;

/** Sums the numbers below 2,400,000 in eight partitions, one of which fails at its first try. */
public final class Totals {
  private static final int PARTITIONS = 8;
  private static final int ROWS = 300_000;
  private static final int UNLUCKY = 2;

  private record Part(int partition, int attempt, long total, long process, String gpu)
      implements Serializable {}

  private Totals() {}

  /** Prints each partition's total, and then the whole. */
  public static void main(String[] args) {
    SparkConf settings =
        new SparkConf().setAppName("Totals").set("spark.plugins", GpuPlugin.class.getName());
    try (JavaSparkContext spark = new JavaSparkContext(settings)) {
      List<Part> parts =
          spark
              .parallelize(IntStream.range(0, PARTITIONS).boxed().toList(), PARTITIONS)
              .flatMap(Totals::read)
              .mapPartitions(rows -> List.of(sum(rows)).iterator())
              .collect();
      parts.forEach(System.out::println);
      System.out.println("Total: " + parts.stream().mapToLong(Part::total).sum());
    }
  }

  private static Part sum(Iterator<Integer> rows) {
    TaskContext task = TaskContext.get();
    Gpu gpu = GpuPlugin.ofThisTask();
    long process = ProcessHandle.current().pid();
    return new Part(
        task.partitionId(), task.attemptNumber(), gpu.sum(rows), process, gpu.toString());
  }

  /** Stands for a data source that is not always reliable. */
  private static Iterator<Integer> read(int partition) {
    boolean breaks = partition == UNLUCKY && TaskContext.get().attemptNumber() == 0;
    return IntStream.range(0, ROWS)
        .map(
            row -> {
              if (breaks && row == ROWS / 2) {
                throw new IllegalStateException("The source broke at row " + row + ".");
              }
              return partition * ROWS + row;
            })
        .iterator();
  }
}
