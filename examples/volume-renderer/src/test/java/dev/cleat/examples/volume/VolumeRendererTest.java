package dev.cleat.examples.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cleat.CudaArray;
import dev.cleat.CudaContext;
import dev.cleat.Dim3;
import dev.cleat.TexelFormat;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.util.Arrays;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VolumeRendererTest {
  private static final int BACKGROUND = 0xff0a0d14;
  private static final short BLOOD = 340;
  private static final short METAL = 2000;

  /** Two slabs and a part of a third, with sides that are no multiple of a brick. */
  private static final VolumeSize SIZE = new VolumeSize(102, 103, 111);

  @AutoClose private final CudaContext gpu = CudaContext.open(0);
  private final ByteBuffer data =
      ByteBuffer.allocate((int) SIZE.bytes()).order(ByteOrder.LITTLE_ENDIAN);

  @Test
  void eachSlabAppearsInItsPlace() throws IOException {
    cube(0, 40, 0, METAL);
    cube(41, 40, 60, METAL);
    cube(82, 40, 91, METAL);

    try (VolumeRenderer renderer = load(SIZE, data.array())) {
      BufferedImage front = renderer.render(21, 23, 0);
      int[][] drawn = {{2, 20}, {10, 8}, {18, 1}};
      for (int[] cube : drawn) {
        for (int[] other : drawn) {
          assertThat(front.getRGB(cube[0], other[1]) != BACKGROUND).isEqualTo(cube == other);
        }
      }
    }
  }

  @Test
  void aPlaneThatIsLargerThanASlabArrivesWhole() throws IOException {
    VolumeSize wide = new VolumeSize(700, 800, 3);
    byte[] voxels = new byte[(int) wide.bytes()];
    // Only the last rows of the last plane are dense.
    Arrays.fill(voxels, voxels.length - 20 * 700 * Short.BYTES, voxels.length, (byte) 9);

    try (VolumeRenderer renderer = load(wide, voxels)) {
      BufferedImage side = renderer.render(520, 2, 90);
      assertThat(side.getRGB(12, 0)).isNotEqualTo(BACKGROUND);
      assertThat(side.getRGB(12, 1)).isEqualTo(BACKGROUND);
      assertThat(side.getRGB(40, 0)).isEqualTo(BACKGROUND);
    }
  }

  @Test
  void theNearerOfTwoThingsHidesTheFarther() throws IOException {
    cube(41, 10, 45, BLOOD);
    cube(41, 70, 45, METAL);

    try (VolumeRenderer renderer = load(SIZE, data.array())) {
      assertThat(redness(renderer.render(9, 9, 0).getRGB(4, 4))).isGreaterThan(1.5);
      assertThat(redness(renderer.render(9, 9, 180).getRGB(4, 4))).isBetween(0.9, 1.1);
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 45, 90, -135, 270})
  void theSmallestVolumeIsDrawnFromAnySide(double degrees) throws IOException {
    byte[] dense = {0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9};

    try (VolumeRenderer renderer = load(new VolumeSize(2, 2, 2), dense)) {
      BufferedImage image = renderer.render(15, 15, degrees);
      assertThat(image.getRGB(7, 7)).isNotEqualTo(BACKGROUND);
      assertThat(image.getRGB(0, 0)).isEqualTo(BACKGROUND);
    }
  }

  @Test
  void aSourceThatEndsEarlyGivesBothLengthsAndLeavesNothing() {
    assertThatThrownBy(() -> load(SIZE, new byte[1_500_000]))
        .isInstanceOf(EOFException.class)
        .hasMessageContainingAll("1500000", Long.toString(SIZE.bytes()));
    assertThat(gpu.memoryStats().deviceLiveBytes()).isZero();
    assertThat(gpu.memoryStats().pinnedLiveBytes()).isZero();
  }

  @Test
  void aTargetOfAnotherFormatIsRefused() throws IOException {
    try (VolumeRenderer renderer = load(new VolumeSize(2, 2, 2), new byte[16]);
        CudaArray picture = gpu.allocateArray(TexelFormat.FLOAT32, Dim3.of(10, 10))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> renderer.renderInto(picture, 0))
          .withMessageContainingAll("UINT8x4", "FLOAT32");
    }
  }

  private VolumeRenderer load(VolumeSize size, byte[] voxels) throws IOException {
    return new VolumeRenderer(gpu, size, Channels.newChannel(new ByteArrayInputStream(voxels)));
  }

  private void cube(int left, int near, int bottom, short value) {
    for (int z = bottom; z < bottom + 20; z++) {
      for (int y = near; y < near + 20; y++) {
        for (int x = left; x < left + 20; x++) {
          data.putShort(((z * SIZE.y() + y) * SIZE.x() + x) * Short.BYTES, value);
        }
      }
    }
  }

  private static double redness(int rgb) {
    return (double) ((rgb >> 16) & 0xff) / (rgb & 0xff);
  }
}
