package dev.cleat.examples.volume;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.testing.ChildJvm;
import dev.cleat.testing.Instrumented;
import java.awt.image.BufferedImage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MainTest {
  @TempDir Path folder;

  private final ChildJvm program = new ChildJvm(Main.class);

  @Test
  @Tag("every-jdk")
  void thePhantomShowsBoneAndBloodAndNothingStaysLive() throws Exception {
    Path png = folder.resolve("phantom.png");

    String output = program.run("--output", png.toString(), "--height", "96").expect(0);

    assertThat(output).startsWith("Device:").contains("Render:").endsWith("Live resources: 0\n");
    BufferedImage image = ImageIO.read(png.toFile());
    int[] bright =
        Arrays.stream(image.getRGB(0, 0, 64, 96, null, 0, 64))
            .filter(rgb -> ((rgb >> 16) & 0xff) > 100)
            .map(rgb -> (rgb >> 8) & 0xff)
            .toArray();
    assertThat(Arrays.stream(bright).filter(green -> green > 90).count()).isBetween(300L, 2000L);
    assertThat(Arrays.stream(bright).filter(green -> green < 70).count()).isBetween(150L, 1500L);
  }

  @Test
  void aBadOptionGivesTheUsage() throws Exception {
    assertThat(program.run("--fast").expect(2)).contains("unknown option", "--input FILE");
  }

  @Test
  void theInputIsNeverOverwritten() throws Exception {
    String input = Files.write(folder.resolve("in.raw"), new byte[16]).toString();

    assertThat(program.run("--input", input, "--size", "2x2x2", "--output", input).expect(1))
        .isEqualTo("volume-renderer: cannot write " + input + ": it is the input\n");
    assertThat(Path.of(input)).hasBinaryContent(new byte[16]);
  }

  @Test
  void aVolumeThatIsTooLongForTheDeviceGivesTheLimit() throws Exception {
    String input = Files.write(folder.resolve("in.raw"), new byte[800_000]).toString();
    String png = folder + "/a.png";

    assertThat(program.run("--input", input, "--size", "2x2x100000", "--output", png).expect(1))
        .contains("volume-renderer: The device allows a 3D array", "not 2x2x100000")
        .doesNotContain("Exception");
  }

  @Test
  void anOutputWithNoFolderIsRefusedBeforeAnyWork() throws Exception {
    assertThat(program.run("--output", folder + "/absent/a.png").expect(1))
        .contains("there is no folder")
        .doesNotContain("Device:");
  }

  @Test
  void havingNoGpuHasAStatusOfItsOwn() throws Exception {
    Instrumented.assumeTheDriverCanBeHidden();
    program.options("-Dcleat.driver=nvidia").environment("CUDA_VISIBLE_DEVICES", "");

    assertThat(program.run("--output", folder + "/a.png").expect(3)).contains("no usable GPU");
    assertThat(folder).isEmptyDirectory();
  }
}
