package dev.cleat.internal;

import dev.cleat.CudaUnavailableException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds NVRTC and loads it. The first one that is loaded serves the process. */
final class NvrtcSearch {
  private static final int CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221;
  private static final String IN_THE_PRESETS_JAR = "org/bytedeco/cuda/linux-x86_64/";

  private final List<String> sonames;
  private final List<String> tried = new ArrayList<>();

  private NvrtcSearch() {
    // A driver runs the code of its own major release of CUDA, and of older ones.
    boolean current = Status.check(Bridge.cleat_driver_version()) >= 13_000;
    sonames = current ? List.of("libnvrtc.so.13", "libnvrtc.so.12") : List.of("libnvrtc.so.12");
  }

  /**
   * Does nothing once the process has one.
   *
   * @throws CudaUnavailableException if there is none
   */
  static void load() {
    synchronized (NativeLoader.PROCESS_WIDE_LOCK) {
      if (Bridge.cleat_nvrtc_version() == 0) {
        new NvrtcSearch().run();
      }
    }
  }

  /** The folders of CUDA's headers that were installed along with the loaded NVRTC. */
  static List<Path> headerFolders() {
    Path library = Path.of(Status.text(Bridge.cleat_nvrtc_file()));
    return Stream.of("../include", "../targets/x86_64-linux/include")
        .map(library::resolveSibling)
        .filter(folder -> Files.exists(folder.resolve("cuda_runtime.h")))
        .limit(1)
        .flatMap(folder -> Stream.of(folder, folder.resolve("cccl")))
        .filter(Files::isDirectory)
        .toList();
  }

  private void run() {
    String chosen = Settings.get("cleat.nvrtc");
    boolean found = chosen.isEmpty() ? inTheUsualPlaces() : at(chosen);
    if (!found) {
      throw Doctor.unavailable(
          CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
          "NVRTC",
          "Compiling needs "
              + sonames.get(0)
              + ", which was not found. Install the CUDA toolkit and set CUDA_HOME; or run"
              + " \"conda install -c conda-forge cuda-nvrtc\"; or add org.bytedeco:cuda-redist, with"
              + " the classifier linux-x86_64, to the class path; or set CLEAT_NVRTC or cleat.nvrtc"
              + " to its folder. These were tried:\n  "
              + String.join("\n  ", tried));
    }
  }

  private boolean inTheUsualPlaces() {
    return sonames.stream().anyMatch(this::onTheClassPath)
        || Stream.of("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")
            .map(System::getenv)
            .filter(Objects::nonNull)
            .anyMatch(this::at)
        || sonames.stream().anyMatch(this::open)
        || at("/usr/local/cuda");
  }

  /** A place is the library, its folder, or the folder of a toolkit or an environment. */
  private boolean at(String place) {
    List<Path> files;
    try {
      Path root = Path.of(place).toAbsolutePath();
      Stream<Path> inside =
          sonames.stream()
              .flatMap(
                  name -> Stream.of("", "lib64", "lib").map(in -> root.resolve(in).resolve(name)));
      files = Stream.concat(Stream.of(root), inside).filter(Files::isRegularFile).toList();
    } catch (InvalidPathException e) {
      files = List.of();
    }
    if (files.isEmpty()) {
      tried.add(place + ": it is not there");
    }
    for (Path file : files) {
      if (open(file.toString())) {
        // If this fails, NVRTC may still find it, and says so if it does not.
        attempt(Bridge::cleat_nvrtc_load_builtins, file.resolveSibling(builtins()).toString());
        return true;
      }
    }
    return false;
  }

  private boolean onTheClassPath(String soname) {
    ClassLoader loader = NvrtcSearch.class.getClassLoader();
    if (loader.getResource(IN_THE_PRESETS_JAR + soname) == null) {
      tried.add("the class path: it has no " + soname);
      return false;
    }
    NativeLoader.inUsableFolder(
        folder -> {
          String library = unpack(loader, folder, soname);
          if (!open(library)
              || !attempt(Bridge::cleat_nvrtc_load_builtins, unpack(loader, folder, builtins()))) {
            throw new UnsatisfiedLinkError(tried.get(tried.size() - 1));
          }
        });
    return true;
  }

  private static String unpack(ClassLoader loader, NativeLoaderFolder folder, String name)
      throws IOException {
    InputStream content = loader.getResourceAsStream(IN_THE_PRESETS_JAR + name);
    if (content == null) {
      throw new IOException(IN_THE_PRESETS_JAR + name + " is not on the class path");
    }
    return folder.extract(name, content);
  }

  private static String builtins() {
    long version = Bridge.cleat_nvrtc_version();
    return "libnvrtc-builtins.so." + version / 1000 + "." + version % 1000 / 10;
  }

  private boolean open(String file) {
    return attempt(Bridge::cleat_nvrtc_load, file);
  }

  private boolean attempt(Text.Call load, String file) {
    byte[] path = NativeLoaderFolder.encode(file);
    long status = load.with(path, path.length);
    if (status < 0) {
      tried.add(Status.take(status));
    }
    return status >= 0;
  }
}
