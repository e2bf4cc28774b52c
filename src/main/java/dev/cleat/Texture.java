package dev.cleat;

import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.lifetime.Box;
import dev.cleat.internal.lifetime.Region;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An array or a buffer, as a kernel takes it for a {@code cudaTextureObject_t}. The kernel counts
 * as reading it. Like a slice, it is a view: it needs no closing, and keeps its memory from being
 * collected but not from being closed.
 */
public final class Texture {
  /** Where the sampler ends in a {@code cleat_texture}. */
  private static final int FORMAT = 6;

  private final Region region;
  private final Sampler sampler;
  private final long[] words;

  /** An array has no format of the texture's own, and a plain buffer no rows. */
  Texture(Region view, Sampler sampler, @Nullable TexelFormat format, Box.@Nullable Shape rows) {
    this.region = view;
    this.sampler = sampler;
    this.words = Arrays.copyOf(sampler.words(), Bridge.CLEAT_TEXTURE_WORDS);
    if (format != null) {
      words[FORMAT] = format.type() | (long) format.channels() << 32;
    }
    if (rows != null) {
      words[FORMAT + 1] = rows.rowPitch();
      words[FORMAT + 2] = rows.rowBytes();
      words[FORMAT + 3] = rows.rows();
    }
    view.handle().call(raw -> Bridge.cleat_jni_texture_check(view.span(), words));
  }

  /** {@return how it is read} */
  public Sampler sampler() {
    return sampler;
  }

  @Override
  public String toString() {
    return "Texture of " + region.size() + " bytes, with " + sampler;
  }

  Region region() {
    return region;
  }

  /** The words of its {@code cleat_texture}, which the caller must not change. */
  long[] words() {
    return words;
  }
}
