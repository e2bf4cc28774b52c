package dev.cleat.examples.volume;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.io.Resources;
import dev.cleat.CudaContext;
import dev.cleat.CudaModule;
import dev.cleat.CudaScope;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Dim3;
import dev.cleat.LaunchConfig;
import dev.cleat.PinnedBuffer;
import java.awt.image.BufferedImage;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;

/** Holds one volume on a GPU, and draws it from any side. */
public final class VolumeRenderer implements AutoCloseable {
  private static final int SLAB_BYTES = 1 << 20;
  private static final int BRICK = 4; // As in raycast.cu.
  private static final int TILE = 8;

  private final CudaScope owned = new CudaScope();
  private final VolumeSize size;
  private final CudaStream stream;
  private final CudaModule module;
  private final DeviceBuffer voxels;
  private final DeviceBuffer visibleBricks;

  /**
   * Streams a volume from {@code source} to the GPU. The source stays open.
   *
   * @throws EOFException if the source ends before {@code size} is reached
   */
  public VolumeRenderer(CudaContext gpu, VolumeSize size, ReadableByteChannel source)
      throws IOException {
    this.size = size;
    try {
      byte[] ptx = Resources.toByteArray(Resources.getResource(getClass(), "raycast.ptx"));
      module = owned.add(gpu.loadModule(ptx));
      stream = owned.add(gpu.newStream());
      voxels = owned.add(stream.allocate(size.bytes()));
      upload(gpu, source);

      long bricks = bricksAlong(size.x()) * bricksAlong(size.y()) * bricksAlong(size.z());
      visibleBricks = owned.add(stream.allocate(bricks));
      stream.launch(
          module.kernel("find_visible"),
          LaunchConfig.covering(bricks),
          voxels,
          size.x(),
          size.y(),
          size.z(),
          visibleBricks);
    } catch (IOException | RuntimeException e) {
      owned.close();
      throw e;
    }
  }

  /** Reads one slab while the one before it is still on its way to the GPU. */
  private void upload(CudaContext gpu, ReadableByteChannel source) throws IOException {
    // Closing these at once is safe: queued copies keep what they use.
    try (PinnedBuffer first = gpu.allocatePinned(SLAB_BYTES);
        PinnedBuffer second = gpu.allocatePinned(SLAB_BYTES)) {
      for (long offset = 0; offset < size.bytes(); offset += SLAB_BYTES) {
        long length = Math.min(SLAB_BYTES, size.bytes() - offset);
        PinnedBuffer slab = (offset / SLAB_BYTES % 2 == 0 ? first : second).slice(0, length);
        long read = slab.readFrom(source); // Waits until this buffer's last copy has finished.
        if (read < length) {
          throw new EOFException(
              "the volume ended after " + (offset + read) + " of " + size.bytes() + " bytes");
        }
        stream.copy(slab, voxels.slice(offset, length));
      }
    }
  }

  /** The stream on which all of this renderer's work is queued. */
  public CudaStream stream() {
    return stream;
  }

  /** Draws the volume, turned by {@code degrees} about its z axis, and waits for the picture. */
  public BufferedImage render(int width, int height, double degrees) {
    BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    int[] rgb = new int[width * height];
    try (DeviceBuffer pixels = stream.allocate((long) rgb.length * Integer.BYTES)) {
      renderInto(pixels, width, height, degrees);
      stream.copy(pixels, rgb);
    }
    image.setRGB(0, 0, width, height, rgb, 0, width);
    return image;
  }

  /** Queues the drawing of {@code 0xRRGGBB} pixels, top row first, into device memory. */
  public void renderInto(DeviceBuffer pixels, int width, int height, double degrees) {
    checkArgument(
        width > 0 && height > 0 && (long) width * height <= pixels.size() / Integer.BYTES,
        "%s bytes cannot hold a picture of %sx%s pixels",
        pixels.size(),
        width,
        height);
    checkArgument(Double.isFinite(degrees), "the angle is %s", degrees);
    float sine = (float) Math.sin(Math.toRadians(degrees));
    float cosine = (float) Math.cos(Math.toRadians(degrees));
    float across = size.x() * Math.abs(cosine) + size.y() * Math.abs(sine);
    float voxelsPerPixel = 1.03f * Math.max(across / width, (float) size.z() / height);
    Dim3 tiles = Dim3.of((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
    stream.launch(
        module.kernel("raycast"),
        LaunchConfig.of(tiles, Dim3.of(TILE, TILE)),
        voxels,
        size.x(),
        size.y(),
        size.z(),
        visibleBricks,
        sine,
        cosine,
        voxelsPerPixel,
        pixels,
        width,
        height);
  }

  @Override
  public void close() {
    owned.close();
  }

  private static long bricksAlong(long voxels) {
    return (voxels + BRICK - 2) / BRICK;
  }
}
