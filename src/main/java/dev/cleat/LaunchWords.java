package dev.cleat;

import dev.cleat.internal.Bridge;
import dev.cleat.internal.Region;
import org.jspecify.annotations.Nullable;

/** Packs a launch into the array of words that the bridge describes. */
final class LaunchWords {
  /** No kernel has more bytes of parameters than this. */
  static final int MOST_BYTES = 32764;

  /** A new array would miss the processor's cache. This one keeps no class loader alive. */
  private static final ThreadLocal<long @Nullable []> SHORT_LAUNCH = new ThreadLocal<>();

  private LaunchWords() {}

  /** Returns the bridge's status. The caller keeps the queue, kernel and arguments reachable. */
  static long launch(long queue, Kernel kernel, LaunchConfig config, @Nullable Object[] arguments) {
    if (arguments.length > MOST_BYTES) {
      throw new IllegalArgumentException(kernel + " was given " + arguments.length + " arguments.");
    }
    int values = 0;
    for (Object argument : arguments) {
      values += argument instanceof KernelStruct struct ? struct.valueCount() : 1;
    }
    int count = Bridge.CLEAT_LAUNCH_HEADER + 3 * values;
    boolean isShort = count <= Bridge.CLEAT_SHORT_LAUNCH;
    long[] words = isShort ? threadsOwn(count) : new long[count];
    fill(words, kernel, config, arguments);
    long module = kernel.module().unfenced();
    return isShort
        ? Bridge.cleat_jni_short_launch(queue, module, kernel.token(), words, count)
        : Bridge.cleat_stream_launch(queue, module, kernel.token(), words, count);
  }

  private static long[] threadsOwn(int count) {
    long[] words = SHORT_LAUNCH.get();
    if (words == null || words.length < count) {
      words = new long[count];
      SHORT_LAUNCH.set(words);
    }
    return words;
  }

  private static void fill(
      long[] words, Kernel kernel, LaunchConfig config, @Nullable Object[] arguments) {
    putShape(words, 0, config.grid());
    putShape(words, 3, config.block());
    words[6] = config.sharedMemory();
    int used = Bridge.CLEAT_LAUNCH_HEADER;
    for (int index = 0; index < arguments.length; index++) {
      Object argument = arguments[index];
      int size = sizeOf(argument);
      if (size == 0) {
        throw unsupported("Parameter " + index + " of " + kernel, argument);
      }
      used = put(words, used, index | (long) size << 16, 0, argument);
    }
  }

  /** The bytes that a value takes, or 0 if a kernel cannot be given it. */
  static int sizeOf(@Nullable Object value) {
    if (value instanceof Integer || value instanceof Float) {
      return 4;
    }
    if (value == null
        || value instanceof DeviceBuffer
        || value instanceof PinnedBuffer
        || value instanceof Long
        || value instanceof Double) {
      return 8;
    }
    if (value instanceof KernelStruct struct) {
      return struct.size();
    }
    if (value instanceof Short || value instanceof Character) {
      return 2;
    }
    return value instanceof Byte || value instanceof Boolean ? 1 : 0;
  }

  static IllegalArgumentException unsupported(String subject, @Nullable Object value) {
    return new IllegalArgumentException(
        subject
            + " cannot be a "
            + (value == null ? null : value.getClass().getSimpleName())
            + ". Pass a boxed primitive, a buffer, null or a KernelStruct; upload an array first.");
  }

  private static void putShape(long[] words, int at, Dim3 shape) {
    words[at] = shape.x();
    words[at + 1] = shape.y();
    words[at + 2] = shape.z();
  }

  /** Returns the place of the next value. */
  private static int put(long[] words, int at, long parameter, int offset, @Nullable Object value) {
    if (value instanceof KernelStruct struct) {
      int next = at;
      for (KernelStruct.Field field : struct.fields()) {
        next = put(words, next, parameter, offset + field.offset(), field.value());
      }
      return next;
    }
    words[at] = parameter | (long) offset << 32 | (long) sizeOf(value) << 48;
    if (value instanceof DeviceBuffer buffer) {
      putAddress(words, at, buffer.region());
    } else if (value instanceof PinnedBuffer buffer) {
      putAddress(words, at, buffer.region());
    } else {
      words[at + 1] = 0;
      words[at + 2] = bitsOf(value);
    }
    return at + 3;
  }

  private static void putAddress(long[] words, int at, Region region) {
    words[at + 1] = region.handle().unfenced();
    words[at + 2] = region.offset();
  }

  private static long bitsOf(@Nullable Object value) {
    if (value instanceof Float number) {
      return Float.floatToRawIntBits(number);
    }
    if (value instanceof Double number) {
      return Double.doubleToRawLongBits(number);
    }
    if (value instanceof Number number) {
      return number.longValue();
    }
    if (value instanceof Character character) {
      return character;
    }
    return Boolean.TRUE.equals(value) ? 1 : 0;
  }
}
