package dev.cleat.examples.spark;

import dev.cleat.Cleat;
import dev.cleat.CudaContext;
import dev.cleat.LiveResource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Owns an executor's contexts, one for each of its GPUs, from its start to its end. */
public final class GpuPlugin implements SparkPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(GpuPlugin.class);
  private static final Map<String, Gpu> BY_ADDRESS = new ConcurrentHashMap<>();

  /** Spark calls this. */
  public GpuPlugin() {}

  static Gpu ofThisTask() {
    String address = addresses(TaskContext.get().resourcesJMap(), "task")[0];
    Gpu gpu = BY_ADDRESS.get(address);
    if (gpu == null) {
      throw new IllegalStateException(
          "GPU "
              + address
              + " is not open. Add "
              + GpuPlugin.class.getName()
              + " to spark.plugins.");
    }
    return gpu;
  }

  /** The driver needs no GPU. */
  @Override
  public @Nullable DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      private int itsOwn;

      @Override
      public void init(PluginContext spark, Map<String, String> settings) {
        for (String address : addresses(spark.resources(), "executor")) {
          CudaContext context =
              CudaContext.builder(Integer.parseInt(address))
                  .name("executor " + spark.executorID())
                  .pinnedMemoryLimit(64 << 20) // Counts towards spark.executor.memoryOverhead.
                  .open();
          BY_ADDRESS.put(address, new Gpu(context));
        }
        itsOwn = Cleat.liveResources().size();
      }

      @Override
      public void onTaskSucceeded() {
        logWhatTasksHold();
      }

      @Override
      public void onTaskFailed(TaskFailedReason reason) {
        logWhatTasksHold();
      }

      private void logWhatTasksHold() {
        // The list has the oldest first, so the plugin's own lead it.
        List<LiveResource> held = Cleat.liveResources().stream().skip(itsOwn).toList();
        LOG.info("A task has ended. Tasks still hold: {}", held);
      }

      /**
       * Spark may end the process before this has returned, or begun. Cleat is safe in that too.
       */
      @Override
      public void shutdown() {
        BY_ADDRESS.clear();
        Cleat.shutdown();
      }
    };
  }

  private static String[] addresses(Map<String, ResourceInformation> resources, String owner) {
    ResourceInformation gpus = resources.get("gpu");
    if (gpus == null) {
      throw new IllegalStateException(
          "This " + owner + " has no GPU. Set spark." + owner + ".resource.gpu.amount.");
    }
    return gpus.addresses();
  }
}
