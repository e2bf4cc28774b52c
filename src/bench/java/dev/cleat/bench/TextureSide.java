package dev.cleat.bench;

import dev.cleat.CudaArray;
import dev.cleat.Dim3;
import dev.cleat.Kernel;
import dev.cleat.Sampler;
import dev.cleat.TexelFormat;

/** Cleat with an array of one texel in place of each buffer that {@link Launches} uses. */
final class TextureSide extends CleatSide {
  private static final Kernel ADD_TEXEL = KERNELS.kernel("add_texel");
  private static final Sampler NEAREST = Sampler.nearest();

  private final CudaArray total = scope.add(GPU.allocateArray(TexelFormat.UINT32, Dim3.of(1)));
  private final CudaArray step = scope.add(GPU.allocateArray(TexelFormat.UINT32, Dim3.of(1)));

  TextureSide(int slots) {
    super(slots);
  }

  @Override
  public void launch(int times) {
    for (int i = 0; i < times; i++) {
      stream.launch(ADD_TEXEL, ONE_THREAD, step.texture(NEAREST), total.surface(), FACTOR);
    }
  }

  @Override
  public void upload(float[] from, int offset, int length, int slot) {
    stream.copy(from, offset, length, slot == TOTAL ? total : step);
    stream.synchronize();
  }

  @Override
  public void download(int slot, float[] to, int length) {
    stream.copy(slot == TOTAL ? total : step, to, 0, length);
  }
}
