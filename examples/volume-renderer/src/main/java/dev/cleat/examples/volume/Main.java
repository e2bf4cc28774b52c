package dev.cleat.examples.volume;

import com.google.common.base.Stopwatch;
import com.google.common.io.ByteSource;
import dev.cleat.Cleat;
import dev.cleat.CudaContext;
import dev.cleat.CudaException;
import dev.cleat.CudaUnavailableException;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.imageio.ImageIO;

/** The program. It exits with 1 if it fails, 2 for bad options, and 3 if there is no GPU. */
public final class Main {
  private Main() {}

  /** Renders what the command line asks for. */
  public static void main(String[] args) {
    if (List.of(args).contains("--help")) {
      System.out.print(Options.USAGE);
      return;
    }
    Options options;
    try {
      options = Options.parse(args);
    } catch (IllegalArgumentException e) {
      exit(2, e.getMessage() + "\n\n" + Options.USAGE);
      return;
    }
    try {
      run(options);
    } catch (CudaUnavailableException e) {
      exit(3, "no usable GPU. " + e.getMessage());
    } catch (IOException | CudaException | IllegalArgumentException e) {
      exit(1, String.valueOf(e.getMessage()));
    }
  }

  private static void run(Options options) throws IOException {
    Path input = options.input();
    ByteSource voxels = input == null ? Phantom.voxels() : VolumeFile.open(input, options.size());
    checkOutput(options);

    BufferedImage image;
    Stopwatch clock = Stopwatch.createStarted();
    try (CudaContext gpu = CudaContext.open(0);
        ReadableByteChannel source = Channels.newChannel(voxels.openStream())) {
      report("Device", gpu.device().name());
      report("Volume", (input == null ? "phantom" : input) + ", " + options.size());
      lap("Open", clock);
      try (VolumeRenderer renderer = new VolumeRenderer(gpu, options.size(), source)) {
        renderer.stream().synchronize();
        lap("Load", clock);
        image = renderer.render(options.width(), options.height(), options.angle());
        lap("Render", clock);
      }
    }
    ByteArrayOutputStream png = new ByteArrayOutputStream();
    ImageIO.setUseCache(false);
    ImageIO.write(image, "png", png);
    Files.write(options.output(), png.toByteArray());
    report("Picture", options.output() + ", " + image.getWidth() + "x" + image.getHeight());
    List<?> live = Cleat.liveResources();
    report("Live resources", live.isEmpty() ? "0" : live.size() + " " + live);
  }

  /** Finds out before the work, not after it, that the picture has nowhere to go. */
  private static void checkOutput(Options options) throws IOException {
    Path output = options.output();
    Path folder = output.toAbsolutePath().getParent();
    if (folder == null || Files.isDirectory(output)) {
      throw new IOException("cannot write " + output + ": it is a folder");
    }
    if (!Files.isDirectory(folder)) {
      throw new IOException("cannot write " + output + ": there is no folder " + folder);
    }
    boolean exists = Files.exists(output);
    if (!Files.isWritable(exists ? output : folder)) {
      throw new IOException("cannot write " + output + ": permission denied");
    }
    if (exists && options.input() != null && Files.isSameFile(options.input(), output)) {
      throw new IOException("cannot write " + output + ": it is the input");
    }
  }

  private static void lap(String step, Stopwatch clock) {
    report(step, clock.elapsed().toMillis() + " ms");
    clock.reset().start();
  }

  private static void report(String label, String value) {
    System.out.printf("%-16s%s%n", label + ":", value);
  }

  private static void exit(int status, String message) {
    System.err.println("volume-renderer: " + message);
    System.exit(status);
  }
}
