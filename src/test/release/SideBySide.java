import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Fails unless two releases of Cleat work in one JVM, each with its own core. The arguments are the
 * folder of a {@code SaxpyPlugin} and that of its jars, and then the same for the second to load.
 */
final class SideBySide {
  private SideBySide() {}

  public static void main(String[] args) throws Exception {
    AutoCloseable first = load(args[0], args[1]);
    checkCall(first, 1);
    AutoCloseable second = load(args[2], args[3]);
    checkCall(second, 1);
    checkCall(first, 2);
    checkTwoCoresAreMapped();
    first.close();
    checkCall(second, 2);
    second.close();
  }

  private static AutoCloseable load(String plugin, String jars) throws Exception {
    List<URL> classPath = new ArrayList<>(List.of(new File(plugin).toURI().toURL()));
    for (File jar : new File(jars).listFiles(File::isFile)) {
      classPath.add(jar.toURI().toURL());
    }
    ClassLoader loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    return (AutoCloseable) loader.loadClass("SaxpyPlugin").getConstructor().newInstance();
  }

  private static void checkCall(AutoCloseable plugin, int call) {
    float[] sums = (float[]) ((Supplier<?>) plugin).get();
    if (!Arrays.equals(sums, new float[] {call, 2 * call, 3 * call})) {
      throw new AssertionError("Call " + call + " gave " + Arrays.toString(sums));
    }
  }

  private static void checkTwoCoresAreMapped() throws IOException {
    List<String> cores =
        Pattern.compile("libcleat\\.so[.0-9]*")
            .matcher(Files.readString(Path.of("/proc/self/maps")))
            .results()
            .map(MatchResult::group)
            .distinct()
            .toList();
    if (cores.size() != 2) {
      throw new AssertionError("Expected a core for each release, and found " + cores);
    }
  }
}
