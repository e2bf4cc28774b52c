package dev.cleat.examples.volume;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.io.Resources;
import dev.cleat.ArrayLayout;
import dev.cleat.CudaArray;
import dev.cleat.CudaContext;
import dev.cleat.CudaModule;
import dev.cleat.CudaScope;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Dim3;
import dev.cleat.LaunchConfig;
import dev.cleat.PinnedBuffer;
import dev.cleat.Sampler;
import dev.cleat.TexelFormat;
import java.awt.image.BufferedImage;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/** Holds one volume on a GPU, and draws it from any side. */
public final class VolumeRenderer implements AutoCloseable {
  private static final int SLAB_BYTES = 1 << 20;
  private static final int BRICK = 4; // As in raycast.cu.
  private static final int TILE = 8;
  private static final TexelFormat RGBA8 = TexelFormat.UINT8.withChannels(4);

  private final CudaScope owned = new CudaScope();
  private final VolumeSize size;
  private final CudaStream stream;
  private final CudaModule module;
  private final CudaArray voxels;
  private final CudaArray transfer;
  private final DeviceBuffer visibleBricks;

  /**
   * Streams a volume from {@code source} to the GPU. The source stays open.
   *
   * @throws EOFException if the source ends before {@code size} is reached
   * @throws IllegalArgumentException if {@code size} is more than the device allows a 3D array
   */
  public VolumeRenderer(CudaContext gpu, VolumeSize size, ReadableByteChannel source)
      throws IOException {
    this.size = size;
    try {
      byte[] ptx = Resources.toByteArray(Resources.getResource(getClass(), "raycast.ptx"));
      module = owned.add(gpu.loadModule(ptx));
      stream = owned.add(gpu.newStream());
      voxels =
          owned.add(gpu.allocateArray(TexelFormat.UINT16, Dim3.of(size.x(), size.y(), size.z())));
      upload(gpu, source);

      TexelFormat float4 = TexelFormat.FLOAT32.withChannels(4);
      transfer = owned.add(gpu.allocateArray(float4, Dim3.of(TransferFunction.VALUES)));
      stream.copy(TransferFunction.table(), transfer);

      int bricks =
          Math.toIntExact(bricksAlong(size.x()) * bricksAlong(size.y()) * bricksAlong(size.z()));
      visibleBricks = owned.add(stream.allocate(bricks));
      stream.launch(
          module.kernel("find_visible"),
          LaunchConfig.covering(bricks),
          voxels.texture(Sampler.nearest()),
          size.x(),
          size.y(),
          size.z(),
          TransferFunction.CLEAR,
          visibleBricks);
    } catch (IOException | RuntimeException e) {
      owned.close();
      throw e;
    }
  }

  /** Reads one slab while the one before it is still on its way to the GPU. */
  private void upload(CudaContext gpu, ReadableByteChannel source) throws IOException {
    // A slab is whole planes, so it grows if one plane does not fit.
    long planeBytes = size.bytes() / size.z();
    int slabPlanes = (int) Math.max(1, SLAB_BYTES / planeBytes);
    // Closing these at once is safe: queued copies keep what they use.
    try (PinnedBuffer first = gpu.allocatePinned(slabPlanes * planeBytes);
        PinnedBuffer second = gpu.allocatePinned(slabPlanes * planeBytes)) {
      for (int z = 0; z < size.z(); z += slabPlanes) {
        int planes = Math.min(slabPlanes, size.z() - z);
        PinnedBuffer slab =
            (z / slabPlanes % 2 == 0 ? first : second).slice(0, planes * planeBytes);
        long read = slab.readFrom(source); // Waits until this buffer's last copy has finished.
        if (read < slab.size()) {
          long total = z * planeBytes + read;
          throw new EOFException(
              "the volume ended after " + total + " of " + size.bytes() + " bytes");
        }
        stream.copy(slab, voxels.region(0, 0, z, Dim3.of(size.x(), size.y(), planes)));
      }
    }
  }

  /** The stream on which all of this renderer's work is queued. */
  public CudaStream stream() {
    return stream;
  }

  /** Draws the volume, turned by {@code degrees} about its z axis, and waits for the picture. */
  public BufferedImage render(int width, int height, double degrees) {
    try (CudaArray picture =
        stream.context().allocateArray(RGBA8, Dim3.of(width, height), ArrayLayout.TWO_D)) {
      renderInto(picture, degrees);
      byte[] rgba = new byte[Math.toIntExact(picture.size())];
      stream.copy(picture, ByteBuffer.wrap(rgba));
      BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_4BYTE_ABGR);
      image.getRaster().setDataElements(0, 0, width, height, rgba); // It takes them red first.
      return image;
    }
  }

  /** Queues the drawing, top row first, into a 2D array of RGBA bytes such as an OpenGL texture. */
  public void renderInto(CudaArray picture, double degrees) {
    checkArgument(
        picture.format().equals(RGBA8) && picture.layout() == ArrayLayout.TWO_D,
        "a picture is a 2D array of %s texels, not a %s",
        RGBA8,
        picture);
    checkArgument(Double.isFinite(degrees), "the angle is %s", degrees);
    int width = picture.extent().x();
    int height = picture.extent().y();
    float sine = (float) Math.sin(Math.toRadians(degrees));
    float cosine = (float) Math.cos(Math.toRadians(degrees));
    float across = size.x() * Math.abs(cosine) + size.y() * Math.abs(sine);
    float voxelsPerPixel = 1.03f * Math.max(across / width, (float) size.z() / height);
    Dim3 tiles = Dim3.of((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
    stream.launch(
        module.kernel("raycast"),
        LaunchConfig.of(tiles, Dim3.of(TILE, TILE)),
        voxels.texture(Sampler.linear().normalizedValues()),
        size.x(),
        size.y(),
        size.z(),
        visibleBricks,
        transfer.texture(Sampler.linear()),
        TransferFunction.CLEAR,
        sine,
        cosine,
        voxelsPerPixel,
        picture.surface(),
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
