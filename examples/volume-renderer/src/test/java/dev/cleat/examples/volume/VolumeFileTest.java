package dev.cleat.examples.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VolumeFileTest {
  private static final VolumeSize SIZE = new VolumeSize(4, 5, 6);

  @TempDir Path folder;

  @Test
  void plainAndGzippedFilesGiveTheSameVoxels() throws IOException {
    assertThat(read(noise(240))).isEqualTo(noise(240));
    assertThat(read(gzip(noise(240)))).isEqualTo(noise(240));
  }

  @Test
  void voxelsThatBeginLikeAGzipFileAreReadAsTheyAre() throws IOException {
    byte[] voxels = Arrays.copyOf(gzip(noise(10)), 240);

    assertThat(read(voxels)).isEqualTo(voxels);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 239, 241, 100_000})
  void aWrongLengthGivesBothLengths(int length) {
    assertThatIOException()
        .isThrownBy(() -> read(noise(length)))
        .withMessageEndingWith("has %d bytes, but 4x5x6 16-bit voxels take 240", length);
    assertThatIOException()
        .isThrownBy(() -> read(gzip(noise(length))))
        .withMessageEndingWith("unpacks to %d bytes, but 4x5x6 16-bit voxels take 240", length);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 100, 260})
  void aTruncatedGzipFileIsCalledThat(int length) {
    assertThatIOException()
        .isThrownBy(() -> read(Arrays.copyOf(gzip(noise(240)), length)))
        .withMessageContaining("truncated or damaged gzip");
  }

  @Test
  void aMissingFileAndAFolderAreNamed() {
    assertThatIOException()
        .isThrownBy(() -> VolumeFile.open(folder.resolve("absent"), SIZE))
        .withMessageEndingWith("absent does not exist");
    assertThatIOException()
        .isThrownBy(() -> VolumeFile.open(folder, SIZE))
        .withMessage(folder + " is not a readable file");
  }

  private byte[] read(byte[] content) throws IOException {
    return VolumeFile.open(Files.write(folder.resolve("volume"), content), SIZE).read();
  }

  private static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(1).nextBytes(bytes);
    return bytes;
  }

  private static byte[] gzip(byte[] bytes) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    }
    return packed.toByteArray();
  }
}
