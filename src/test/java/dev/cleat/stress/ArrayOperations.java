package dev.cleat.stress;

import static dev.cleat.TexelFormat.FLOAT32;
import static dev.cleat.TexelFormat.INT32;
import static dev.cleat.TexelFormat.UINT16;
import static dev.cleat.TexelFormat.UINT8;

import dev.cleat.ArrayLayout;
import dev.cleat.CudaArray;
import dev.cleat.Dim3;
import dev.cleat.KernelStruct;
import dev.cleat.LaunchConfig;
import dev.cleat.Sampler;
import dev.cleat.TexelFormat;
import dev.cleat.Texture;
import dev.cleat.stress.Owner.Lane;
import dev.cleat.stress.Patch.Shape;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The model's operations that make arrays, and that use them as textures and surfaces. */
final class ArrayOperations {
  private static final int TEXTURE_ALIGNMENT = 512;
  private static final int PITCH_ALIGNMENT = 32;

  private ArrayOperations() {}

  static void allocate(Step step) {
    if (step.world.arrays.size() > 3 * step.world.threads) {
      Cell surplus = step.takeArray();
      if (surplus != null) {
        step.close(surplus);
      }
      return;
    }
    Owner owner = step.involve(step.world.anyOwner(step.random));
    CudaArray array = undefined(step, owner);
    if (!step.world.reserve((int) array.size())) {
      array.close();
      return;
    }
    Cell cell = step.hold(new Cell(owner, array, step.noise((int) array.size())));
    step.lane(step.world.anyOwner(step.random)).stream.copy(cell.model, array);
  }

  /** Most are images of ints, which the kernel takes. Common shapes make reuse likely. */
  static CudaArray undefined(Step step, Owner owner) {
    if (step.oneIn(3)) {
      return owner.context.allocateArray(INT32, Dim3.of(16 << step.random.nextInt(2), 16));
    }
    boolean image = step.oneIn(2);
    TexelFormat format =
        image
            ? INT32
            : step.anyOf(UINT8, UINT16, INT32, UINT8.withChannels(4), FLOAT32.withChannels(4));
    ArrayLayout layout = image ? ArrayLayout.TWO_D : step.anyOf(ArrayLayout.values());
    Dim3 extent =
        switch (layout) {
          case ONE_D -> Dim3.of(1 + step.upTo(8000));
          case TWO_D -> Dim3.of(1 + step.upTo(600), 1 + step.upTo(400));
          case LAYERED_1D -> Dim3.of(1 + step.upTo(600), 1, 1 + step.upTo(40));
          case THREE_D, LAYERED_2D ->
              Dim3.of(1 + step.upTo(80), 1 + step.upTo(40), 1 + step.upTo(40));
        };
    return owner.context.allocateArray(format, extent, layout);
  }

  static void blit(Step step) {
    Cell to = step.takeArray();
    Cell from = step.oneIn(3) ? step.take() : step.takeArray();
    if (from != null && to != null && canBlit(from, to)) {
      Lane lane = step.lane(step.near(to.owner));
      DataOperations.sometimesDelay(step, lane);
      blit(step, lane, from, to).run();
      DataOperations.sometimesReplace(step, from, to);
    }
  }

  /** Queues a blit or a strided copy, and returns what it does to the model. */
  static Runnable blitOrCopy(Step step, Lane lane, Cell from, Cell to) {
    return canBlit(from, to) && step.oneIn(2)
        ? blit(step, lane, from, to)
        : StridedOperations.copy(step, lane.stream, from, to);
  }

  private static boolean canBlit(Cell from, Cell to) {
    boolean readable =
        from.isArray() ? isImage(from) : !from.isPinned() && textureBytes(from) >= PITCH_ALIGNMENT;
    return readable && isImage(to) && !from.equals(to) && from.owner.sharesAddressesWith(to.owner);
  }

  private static boolean isImage(Cell cell) {
    return cell.isArray()
        && cell.array().format().equals(INT32)
        && cell.array().layout() == ArrayLayout.TWO_D;
  }

  private static int textureBytes(Cell buffer) {
    return buffer.size() - buffer.firstAligned(TEXTURE_ALIGNMENT);
  }

  /** Adds a number to a corner of an image, or to rows of a buffer, and writes that to an image. */
  private static Runnable blit(Step step, Lane lane, Cell from, Cell to) {
    int most = step.world.simulated ? 32 : 512;
    Dim3 readable = from.isArray() ? from.array().extent() : imageIn(step, from);
    Dim3 writable = to.array().extent();
    int width = 1 + step.length(Math.min(most, Math.min(readable.x(), writable.x())) - 1);
    int height = 1 + step.length(Math.min(most, Math.min(readable.y(), writable.y())) - 1);
    Shape shape = new Shape(width * Integer.BYTES, height, 1);
    // No sample meets the border, but each colour takes a texture object of its own.
    Sampler sampler =
        step.oneIn(2)
            ? Sampler.nearest()
            : Sampler.nearest().withBorderColor(step.upTo(1000), 0, 0, 0);
    Patch source;
    Texture texture;
    if (from.isArray()) {
      source = Patch.atOrigin(from, shape);
      texture = from.array().texture(sampler);
    } else {
      int start = from.firstAligned(TEXTURE_ALIGNMENT);
      int pitch = readable.x() * Integer.BYTES;
      source = new Patch(from, shape, start, pitch, pitch * height);
      texture = from.buffer().rows(start, shape.rowBytes(), height, pitch).texture(INT32, sampler);
    }
    int amount = step.random.nextInt();
    lane.stream.launch(
        step.near(lane.owner).blit,
        LaunchConfig.of(Dim3.of(1, height), Dim3.of(width)),
        KernelStruct.of(texture, to.array().surface(), amount));
    return () -> {
      byte[] texels = source.read();
      ByteBuffer words = ByteBuffer.wrap(texels).order(ByteOrder.nativeOrder());
      for (int at = 0; at < texels.length; at += Integer.BYTES) {
        words.putInt(at, words.getInt(at) + amount);
      }
      Patch.atOrigin(to, shape).write(texels);
    };
  }

  /** Any extent of ints that a buffer has room for, at a pitch that a texture allows. */
  private static Dim3 imageIn(Step step, Cell buffer) {
    int room = textureBytes(buffer);
    int pitch = PITCH_ALIGNMENT * (1 + step.upTo(Math.min(64, room / PITCH_ALIGNMENT) - 1));
    return Dim3.of(pitch / Integer.BYTES, room / pitch);
  }
}
