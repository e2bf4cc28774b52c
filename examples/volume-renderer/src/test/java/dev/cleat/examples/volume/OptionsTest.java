package dev.cleat.examples.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {
  @Test
  void noArgumentsMeanThePhantom() {
    assertThat(Options.parse())
        .isEqualTo(new Options(null, Phantom.SIZE, Path.of("volume.png"), 20, 960));
  }

  @Test
  void everyOptionIsRead() {
    String line = "--angle -90 --size 3x4x5 --input a.raw --height 60 --output b.png";

    assertThat(Options.parse(line.split(" ", -1)))
        .isEqualTo(
            new Options(Path.of("a.raw"), new VolumeSize(3, 4, 5), Path.of("b.png"), -90, 60));
  }

  @ParameterizedTest
  @CsvSource({
    "--colour red, unknown option \"--colour\"",
    "--output, --output needs a value",
    "--input --size 2x2x2, --input needs a value",
    "--angle 1 --angle 2, --angle is given twice",
    "--input a, go together",
    "--size 2x2x2, go together",
    "--input a --size 128x128, looks like 128x128x256",
    "--input a --size -2x2x2, looks like 128x128x256",
    "--input a --size 99999999999x2x2, looks like 128x128x256",
    "--input a --size 2x0x2, at least 2 voxels",
    "--input a --size 2x2x1, at least 2 voxels",
    "--height 0, from 16 to 8192",
    "--angle left, not \"left\""
  })
  void aMistakeIsNamed(String line, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Options.parse(line.split(" ", -1)))
        .withMessageContaining(message);
  }
}
