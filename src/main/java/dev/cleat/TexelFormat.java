package dev.cleat;

import static com.google.common.base.Preconditions.checkArgument;

import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.loader.ClassPathCheck;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one texel holds: 1, 2 or 4 channels of one type. The constants have one channel. */
public final class TexelFormat {
  /** Unsigned integers of 8 bits. */
  public static final TexelFormat UINT8 = new TexelFormat("UINT8", Bridge.CLEAT_TEXEL_UINT8, 1, 1);

  /** Signed integers of 8 bits. */
  public static final TexelFormat INT8 = new TexelFormat("INT8", Bridge.CLEAT_TEXEL_INT8, 1, 1);

  /** Unsigned integers of 16 bits. */
  public static final TexelFormat UINT16 =
      new TexelFormat("UINT16", Bridge.CLEAT_TEXEL_UINT16, 2, 1);

  /** Signed integers of 16 bits. */
  public static final TexelFormat INT16 = new TexelFormat("INT16", Bridge.CLEAT_TEXEL_INT16, 2, 1);

  /** Unsigned integers of 32 bits. */
  public static final TexelFormat UINT32 =
      new TexelFormat("UINT32", Bridge.CLEAT_TEXEL_UINT32, 4, 1);

  /** Signed integers of 32 bits. */
  public static final TexelFormat INT32 = new TexelFormat("INT32", Bridge.CLEAT_TEXEL_INT32, 4, 1);

  /** Floats of 16 bits, which a texture gives as {@code float}s. */
  public static final TexelFormat FLOAT16 =
      new TexelFormat("FLOAT16", Bridge.CLEAT_TEXEL_FLOAT16, 2, 1);

  /** Floats of 32 bits. */
  public static final TexelFormat FLOAT32 =
      new TexelFormat("FLOAT32", Bridge.CLEAT_TEXEL_FLOAT32, 4, 1);

  private final String name;
  private final int type;
  private final int channelSize;
  private final int channels;

  private TexelFormat(String name, int type, int channelSize, int channels) {
    this.name = name;
    this.type = type;
    this.channelSize = channelSize;
    this.channels = channels;
  }

  static TexelFormat of(int type, int channels) {
    return Stream.of(UINT8, INT8, UINT16, INT16, UINT32, INT32, FLOAT16, FLOAT32)
        .filter(format -> format.type == type)
        .findAny()
        .orElseThrow()
        .withChannels(channels);
  }

  /**
   * Returns this type with another number of channels.
   *
   * @throws IllegalArgumentException unless that is 1, 2 or 4
   */
  public TexelFormat withChannels(int count) {
    ClassPathCheck.run();
    checkArgument(
        count == 1 || count == 2 || count == 4,
        "A texel has 1, 2 or 4 channels, and not %s.%s",
        count,
        count == 3 ? " Pad each texel to four." : "");
    return new TexelFormat(name, type, channelSize, count);
  }

  /** {@return the channels in a texel} */
  public int channels() {
    return channels;
  }

  /** {@return the bytes in a texel} */
  public int size() {
    return channelSize * channels;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TexelFormat format
        && type == format.type
        && channels == format.channels;
  }

  @Override
  public int hashCode() {
    return 8 * type + channels;
  }

  @Override
  public String toString() {
    return channels == 1 ? name : name + "x" + channels;
  }

  int type() {
    return type;
  }
}
