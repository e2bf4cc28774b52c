package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The overloads for each type of array, found as a caller in another package finds them. */
@Tag("every-jdk")
class ArraysTest extends GpuTestBase {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;

  /** Four elements, none of them zero but for booleans, and the bytes that a kernel would see. */
  record Sample(Object array, ByteBuffer memory) {
    int width() {
      return memory.position() / 4;
    }

    byte[] bytes(int from, int to) {
      byte[] bytes = new byte[(to - from) * width()];
      memory.get(from * width(), bytes);
      return bytes;
    }

    Object blank(int length) {
      return Array.newInstance(array.getClass().getComponentType(), length);
    }

    /** An array of six in which only some of the elements have been set, from {@code at} on. */
    Object placed(int from, int to, int at) {
      Object expected = blank(6);
      System.arraycopy(array, from, expected, at, to - from);
      return expected;
    }
  }

  static Stream<Named<Sample>> samples() {
    return Stream.of(
            new Sample(new byte[] {1, -2, 3, -128}, memory().put(new byte[] {1, -2, 3, -128})),
            new Sample(
                new boolean[] {true, true, false, true}, memory().put(new byte[] {1, 1, 0, 1})),
            new Sample(
                new short[] {1, -2, 300, 4},
                memory()
                    .putShort((short) 1)
                    .putShort((short) -2)
                    .putShort((short) 300)
                    .putShort((short) 4)),
            new Sample(
                new char[] {'a', 'é', '€', 'z'},
                memory().putChar('a').putChar('é').putChar('€').putChar('z')),
            new Sample(
                new int[] {1, -2, 1 << 30, 4},
                memory().putInt(1).putInt(-2).putInt(1 << 30).putInt(4)),
            new Sample(
                new long[] {1, -2, 1L << 62, 4},
                memory().putLong(1).putLong(-2).putLong(1L << 62).putLong(4)),
            new Sample(
                new float[] {1.5f, -0f, Float.NaN, 4},
                memory().putFloat(1.5f).putFloat(-0f).putFloat(Float.NaN).putFloat(4)),
            new Sample(
                new double[] {1.5, -0d, 1e300, 4},
                memory().putDouble(1.5).putDouble(-0d).putDouble(1e300).putDouble(4)))
        .map(sample -> Named.of(sample.array().getClass().getSimpleName(), sample));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void wholeArraysArriveInTheDevicesByteOrderAndComeBack(Sample sample) {
    DeviceBuffer uploaded = keep((DeviceBuffer) call(stream, "upload", sample.array()));
    DeviceBuffer copied = keep(gpu.allocate(uploaded.size()));
    call(stream, "copy", sample.array(), copied);
    assertThat(bytes(uploaded)).isEqualTo(sample.bytes(0, 4));
    assertThat(bytes(copied)).isEqualTo(sample.bytes(0, 4));

    Object longer = sample.blank(6);
    call(stream, "copy", uploaded, longer);
    assertThat(longer).isEqualTo(sample.placed(0, 4, 0));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void rangesCountElementsAndTouchNothingElse(Sample sample) {
    DeviceBuffer buffer = keep(stream.upload(new byte[3 * sample.width()]));
    call(stream, "copy", sample.array(), 1, 2, buffer);
    assertThat(bytes(buffer)).isEqualTo(Arrays.copyOf(sample.bytes(1, 3), 3 * sample.width()));

    Object target = sample.blank(6);
    call(stream, "copy", buffer.slice(0, 2L * sample.width()), target, 3, 3);
    assertThat(target).isEqualTo(sample.placed(1, 3, 3));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void pinnedMemoryTakesAndGivesArraysAtAnyByteOffset(Sample sample) {
    PinnedBuffer pinned = keep(gpu.allocatePinned(100));
    call(pinned, "put", 3L, sample.array());
    call(pinned, "put", 51L, sample.array(), 1, 3);
    byte[] raw = new byte[3 * sample.width()];
    pinned.get(51, raw);
    assertThat(raw).isEqualTo(sample.bytes(1, 4));

    Object whole = sample.blank(4);
    call(pinned, "get", 3L, whole);
    assertThat(whole).isEqualTo(sample.array());
    Object part = sample.blank(6);
    call(pinned.slice(50, 50), "get", 1L, part, 2, 3);
    assertThat(part).isEqualTo(sample.placed(1, 4, 2));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void aRangeOutsideItsArrayIsRefused(Sample sample) {
    DeviceBuffer buffer = keep(stream.allocate(64));
    PinnedBuffer pinned = keep(gpu.allocatePinned(64));
    Object array = sample.blank(4);
    int[][] ranges = {{-1, 2}, {0, -1}, {3, 2}, {5, 0}, {2, Integer.MAX_VALUE}};
    for (int[] range : ranges) {
      assertOutside(() -> call(stream, "copy", array, range[0], range[1], buffer), "length 4");
      assertOutside(() -> call(stream, "copy", buffer, array, range[0], range[1]), "length 4");
      assertOutside(() -> call(pinned, "put", 0L, array, range[0], range[1]), "length 4");
      assertOutside(() -> call(pinned, "get", 0L, array, range[0], range[1]), "length 4");
    }
    for (long offset : new long[] {-1, 65 - 4L * sample.width(), Long.MAX_VALUE}) {
      assertOutside(() -> call(pinned, "put", offset, array), "length 64");
      assertOutside(() -> call(pinned, "get", offset, array), "length 64");
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void aSmallerTargetIsRefusedAndLeftAsItWas(Sample sample) {
    int size = 4 * sample.width();
    DeviceBuffer buffer = keep(stream.upload(noise(size)));
    Object three = sample.blank(3);
    assertRefused(
        () -> call(stream, "copy", sample.array(), buffer.slice(0, size - 1)),
        "has " + size + " bytes",
        "only " + (size - 1));
    assertRefused(() -> call(stream, "copy", buffer, three), "only " + 3 * sample.width());
    assertRefused(() -> call(stream, "copy", buffer, sample.blank(9), 1, 3), "has " + size);
    assertThat(bytes(buffer)).isEqualTo(noise(size));
    assertThat(three).isEqualTo(sample.blank(3));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void emptyArraysAreCopiedLikeAnyOther(Sample sample) {
    DeviceBuffer empty = keep((DeviceBuffer) call(stream, "upload", sample.blank(0)));
    Object target = sample.placed(0, 4, 0);
    call(stream, "copy", target, 6, 0, empty);
    call(stream, "copy", empty, target);
    call(keep(gpu.allocatePinned(0)), "get", 0L, target, 2, 0);
    assertThat(empty.size()).isZero();
    assertThat(target).isEqualTo(sample.placed(0, 4, 0));
  }

  @Test
  void aDownloadThatEndsInsideAnElementIsRefused() {
    DeviceBuffer six = keep(stream.allocate(6));
    assertRefused(() -> stream.copy(six, new int[2]), "6 bytes", "4-byte elements");
  }

  /**
   * Staging has chunks from 4 KiB, pieces of up to 8 MiB, and four pieces in flight. The way of
   * copying changes at 12, 256 and 512 KiB, and at 32 MiB.
   */
  static IntStream boundaries() {
    return IntStream.concat(
        IntStream.of(4 * KIB, 12 * KIB, 256 * KIB, 512 * KIB, MIB, 2 * MIB, 8 * MIB)
            .flatMap(size -> IntStream.of(size - 1, size, size + 1)),
        IntStream.of(1, 32 * MIB - 1, 32 * MIB + 1));
  }

  @ParameterizedTest
  @MethodSource("boundaries")
  void sizesAroundTheStagingPiecesArriveWholeAndStayInsideTheirRanges(int size) {
    byte[] source = noise(size + 5);
    DeviceBuffer buffer = keep(stream.allocate(size + 2L));
    stream.fillBytes(buffer, (byte) 7);
    stream.copy(source, 5, size, buffer.slice(1, size));
    assertThat(bytes(buffer.slice(0, 1))).containsExactly(7);
    assertThat(bytes(buffer.slice(size + 1L, 1))).containsExactly(7);

    byte[] expected = new byte[size + 6];
    System.arraycopy(source, 5, expected, 3, size);
    byte[] found = new byte[size + 6];
    stream.copy(buffer.slice(1, size), found, 3, size + 3);
    assertThat(Arrays.mismatch(found, expected)).as("the first wrong byte").isEqualTo(-1);

    PinnedBuffer pinned = keep(gpu.allocatePinned(size + 1L));
    pinned.put(1, source, 5, size);
    Arrays.fill(found, (byte) 0);
    pinned.get(1, found, 3, size);
    assertThat(Arrays.mismatch(found, expected)).as("the first wrong pinned byte").isEqualTo(-1);
  }

  private static ByteBuffer memory() {
    return ByteBuffer.allocate(32).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Object call(Object target, String name, Object... arguments) {
    List<Class<?>> types =
        Arrays.stream(arguments)
            .<Class<?>>map(each -> each instanceof CudaMemory ? CudaMemory.class : each.getClass())
            .toList();
    MethodType type =
        MethodType.methodType(name.equals("upload") ? DeviceBuffer.class : void.class, types);
    try {
      return MethodHandles.publicLookup()
          .findVirtual(target.getClass(), name, type.unwrap())
          .bindTo(target)
          .invokeWithArguments(arguments);
    } catch (Throwable e) {
      Throwables.throwIfUnchecked(e);
      throw new LinkageError(name + type, e);
    }
  }
}
