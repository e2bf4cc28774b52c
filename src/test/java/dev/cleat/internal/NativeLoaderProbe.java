package dev.cleat.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.testing.GcFinalization;
import dev.cleat.CudaUnavailableException;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The child process of {@link NativeLoaderTest}. Each argument is a step. */
public final class NativeLoaderProbe {
  private NativeLoaderProbe() {}

  public static void main(String[] steps) throws Exception {
    for (String step : steps) {
      switch (step) {
        case "load" -> load();
        case "unload" -> NativeLoader.unload();
        case "choose-sim" -> System.setProperty("cleat.driver", "sim");
        case "old-core" ->
            System.load(System.getProperty("cleat.test.dir") + "/old-core/libcleat.so.1");
        case "plugins-with-javacpp" -> loadPlugins(false);
        case "plugins-under-javacpp" -> loadPlugins(true);
        default -> throw new IllegalArgumentException(step);
      }
    }
    printMappedLibraries();
  }

  private static void load() {
    try {
      NativeLoader.load();
      System.out.println("loaded");
    } catch (CudaUnavailableException e) {
      System.out.println("refused: " + e.getMessage());
    }
  }

  private static void loadPlugins(boolean javacppInHost) throws Exception {
    List<URL> hostPath = new ArrayList<>();
    List<URL> pluginPath = new ArrayList<>();
    for (String entry : Splitter.on(':').split(System.getProperty("java.class.path"))) {
      boolean inHost = javacppInHost && entry.matches(".*/javacpp-[^/]*\\.jar");
      (inHost ? hostPath : pluginPath).add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader host =
        new URLClassLoader(hostPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      List<WeakReference<?>> plugins = new ArrayList<>();
      for (int i = 0; i < 10; i++) {
        plugins.add(loadPlugin(pluginPath, host));
      }
      plugins.forEach(GcFinalization::awaitClear);
      System.out.println("collected " + plugins.size());
    }
  }

  private static WeakReference<?> loadPlugin(List<URL> path, ClassLoader host) throws Exception {
    try (URLClassLoader plugin = new URLClassLoader(path.toArray(URL[]::new), host)) {
      plugin.loadClass(NativeLoader.class.getName()).getMethod("load").invoke(null);
      return new WeakReference<>(plugin);
    }
  }

  /** Writes bytes, so that the paths come out whole in any locale. */
  private static void printMappedLibraries() throws IOException {
    new String(Files.readAllBytes(Path.of("/proc/self/maps")), UTF_8)
        .lines()
        .filter(line -> line.matches(".*/lib(cleat|jnicleat|cuda)\\.so.*"))
        .map(line -> "mapped " + line.substring(line.indexOf('/')) + "\n")
        .distinct()
        .forEach(line -> System.out.writeBytes(line.getBytes(UTF_8)));
    System.out.flush();
  }
}
