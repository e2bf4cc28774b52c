package dev.cleat.examples.volume;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The command line. With no {@code input}, the volume is the phantom. */
record Options(@Nullable Path input, VolumeSize size, Path output, int angle, int height) {
  static final String USAGE =
      """
      Renders a CT volume to a PNG. With no --input, it draws a generated phantom.
        --input FILE     raw little-endian 16-bit voxels, x fastest, gzipped or not
        --size XxYxZ     the extent of the input, such as 128x128x256
        --output FILE    the picture (default: volume.png)
        --angle DEGREES  the camera's turn about the z axis (default: 20)
        --height PIXELS  the picture's height, which is 1.5 times its width (default: 960)
      """;

  private static final Set<String> NAMES =
      Set.of("--input", "--size", "--output", "--angle", "--height");

  /** Throws {@link IllegalArgumentException}, with a message for the user, at any mistake. */
  static Options parse(String... args) {
    Map<String, String> given = new HashMap<>();
    for (int i = 0; i < args.length; i += 2) {
      String name = args[i];
      checkArgument(NAMES.contains(name), "unknown option \"%s\"", name);
      checkArgument(i + 1 < args.length && !NAMES.contains(args[i + 1]), "%s needs a value", name);
      checkArgument(given.put(name, args[i + 1]) == null, "%s is given twice", name);
    }
    String input = given.get("--input");
    String size = given.get("--size");
    checkArgument((input == null) == (size == null), "--input and --size go together");
    return new Options(
        input == null ? null : Path.of(input),
        size == null ? Phantom.SIZE : VolumeSize.parse(size),
        Path.of(given.getOrDefault("--output", "volume.png")),
        number("--angle", given.getOrDefault("--angle", "20"), -360, 360),
        number("--height", given.getOrDefault("--height", "960"), 16, 8192));
  }

  int width() {
    return height * 2 / 3;
  }

  private static int number(String name, String text, int lowest, int highest) {
    Integer value = Ints.tryParse(text);
    if (value == null || value < lowest || value > highest) {
      throw new IllegalArgumentException(
          "%s takes a whole number from %d to %d, not \"%s\""
              .formatted(name, lowest, highest, text));
    }
    return value;
  }
}
