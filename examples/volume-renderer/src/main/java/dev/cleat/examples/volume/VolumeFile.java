package dev.cleat.examples.volume;

import com.google.common.io.ByteSource;
import com.google.common.io.ByteStreams;
import com.google.common.io.MoreFiles;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Files of raw little-endian voxels, gzipped or not. */
final class VolumeFile {
  private static final byte[] GZIP_MAGIC = {0x1f, (byte) 0x8b, 0x08};

  private VolumeFile() {}

  /** The file's voxels, once it is known that there are as many as {@code size} says. */
  static ByteSource open(Path path, VolumeSize size) throws IOException {
    if (!Files.isRegularFile(path) || !Files.isReadable(path)) {
      throw new IOException(
          path + (Files.exists(path) ? " is not a readable file" : " does not exist"));
    }
    ByteSource file = MoreFiles.asByteSource(path);
    // Raw voxels may begin as a gzip file does, so the right length counts for more.
    if (file.size() == size.bytes()) {
      return file;
    }
    if (!Arrays.equals(file.slice(0, GZIP_MAGIC.length).read(), GZIP_MAGIC)) {
      throw wrongLength(path + " has ", file.size(), size);
    }
    ByteSource unpacked = gunzip(file);
    long length;
    try (InputStream voxels = unpacked.openStream()) {
      length = ByteStreams.exhaust(voxels);
    } catch (EOFException | ZipException e) {
      throw new IOException(path + " is a truncated or damaged gzip file", e);
    }
    if (length != size.bytes()) {
      throw wrongLength(path + " unpacks to ", length, size);
    }
    return unpacked;
  }

  private static IOException wrongLength(String subject, long length, VolumeSize size) {
    return new IOException(
        subject + length + " bytes, but " + size + " 16-bit voxels take " + size.bytes());
  }

  private static ByteSource gunzip(ByteSource file) {
    return new ByteSource() {
      @Override
      public InputStream openStream() throws IOException {
        InputStream packed = file.openStream();
        try {
          return new GZIPInputStream(packed, 1 << 16);
        } catch (IOException e) {
          packed.close();
          throw e;
        }
      }
    };
  }
}
