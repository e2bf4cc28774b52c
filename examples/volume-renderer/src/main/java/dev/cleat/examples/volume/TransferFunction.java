package dev.cleat.examples.volume;

import java.nio.FloatBuffer;

/**
 * The colour and opacity of each voxel value. Spongy bone is a thin ivory, blood with contrast
 * agent is red, and what is denser still, hard bone and metal, is an opaque white.
 */
final class TransferFunction {
  /** The values in the table. Higher ones look like the last, since the texture clamps. */
  static final int VALUES = 1024;

  /** Values up to this one are invisible. */
  static final int CLEAR = 126;

  private static final float[] BONE = {1.0f, 0.92f, 0.74f};
  private static final float[] BLOOD = {0.85f, 0.10f, 0.08f};
  private static final float[] DENSE = {0.95f, 0.95f, 0.95f};

  private TransferFunction() {}

  /** For each value: red, green, blue, and the opacity of one step along a ray. */
  static FloatBuffer table() {
    FloatBuffer table = FloatBuffer.allocate(4 * VALUES);
    for (int value = 0; value < VALUES; value++) {
      float blood = ramp(215, 275, value);
      float dense = ramp(400, 560, value);
      for (int i = 0; i < 3; i++) {
        table.put((1 - blood) * BONE[i] + (blood - dense) * BLOOD[i] + dense * DENSE[i]);
      }
      table.put(
          0.07f * ramp(CLEAR, 175, value)
              + 0.13f * ramp(240, 320, value)
              + 0.7f * ramp(420, 900, value));
    }
    return table.flip();
  }

  private static float ramp(float from, float to, float value) {
    return Math.max(0, Math.min(1, (value - from) / (to - from)));
  }
}
