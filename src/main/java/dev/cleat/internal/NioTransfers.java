package dev.cleat.internal;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.ShortBuffer;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Copies the remaining elements of NIO buffers. A buffer that hides its memory, or holds its
 * elements in the other byte order, goes through an array.
 */
public final class NioTransfers {
  private static final int BOUNCE_BYTES = 4 << 20;

  private record Type<B extends Buffer>(
      Class<B> of,
      int width,
      Function<B, ByteOrder> order,
      Function<ByteBuffer, B> view,
      BiConsumer<B, B> put) {
    boolean inNativeOrder(Buffer buffer) {
      return width == 1 || order.apply(of.cast(buffer)).equals(ByteOrder.nativeOrder());
    }

    void copy(Buffer from, Buffer to) {
      put.accept(of.cast(to), of.cast(from));
    }

    Buffer over(byte[] bytes, int length) {
      return view.apply(ByteBuffer.wrap(bytes, 0, length).order(ByteOrder.nativeOrder()));
    }
  }

  private static final List<Type<?>> TYPES =
      List.of(
          new Type<>(ByteBuffer.class, 1, ByteBuffer::order, bytes -> bytes, ByteBuffer::put),
          new Type<>(
              FloatBuffer.class,
              4,
              FloatBuffer::order,
              ByteBuffer::asFloatBuffer,
              FloatBuffer::put),
          new Type<>(IntBuffer.class, 4, IntBuffer::order, ByteBuffer::asIntBuffer, IntBuffer::put),
          new Type<>(
              DoubleBuffer.class,
              8,
              DoubleBuffer::order,
              ByteBuffer::asDoubleBuffer,
              DoubleBuffer::put),
          new Type<>(
              LongBuffer.class, 8, LongBuffer::order, ByteBuffer::asLongBuffer, LongBuffer::put),
          new Type<>(
              ShortBuffer.class,
              2,
              ShortBuffer::order,
              ByteBuffer::asShortBuffer,
              ShortBuffer::put),
          new Type<>(
              CharBuffer.class, 2, CharBuffer::order, ByteBuffer::asCharBuffer, CharBuffer::put));

  private NioTransfers() {}

  /** Has read the buffer when it returns. */
  public static void upload(Handle stream, Buffer from, Region to) {
    Buffer source = from.slice();
    Type<?> type = typeOf(source);
    long size = (long) source.capacity() * type.width();
    Region.checkFits(size, to.size());
    HostRange memory = memoryOf(source, type);
    if (memory != null) {
      Transfers.upload(stream, memory, to, false);
      return;
    }
    byte[] bounce = new byte[(int) Math.min(size, BOUNCE_BYTES)];
    for (long done = 0; done < size; done += bounce.length) {
      int length = (int) Math.min(bounce.length, size - done);
      type.copy(part(source, type, done, length), type.over(bounce, length));
      Transfers.upload(stream, HostRange.of(bounce, 0, length), to.slice(done, length), false);
    }
  }

  /** Has written the buffer when it returns. */
  public static void download(Handle stream, Region from, Buffer to) {
    if (to.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    Buffer target = to.slice();
    Type<?> type = typeOf(target);
    HostRange memory = from.size() == 0 ? HostRange.of(new byte[0]) : memoryOf(target, type);
    if (memory != null) {
      Transfers.download(stream, from, memory);
      return;
    }
    Transfers.checkDownload(from.size(), (long) target.capacity() * type.width(), type.width());
    byte[] bounce = new byte[(int) Math.min(from.size(), BOUNCE_BYTES)];
    for (long done = 0; done < from.size(); done += bounce.length) {
      int length = (int) Math.min(bounce.length, from.size() - done);
      Transfers.download(stream, from.slice(done, length), HostRange.of(bounce));
      type.copy(type.over(bounce, length), part(target, type, done, length));
    }
  }

  private static Type<?> typeOf(Buffer buffer) {
    for (Type<?> type : TYPES) {
      if (type.of().isInstance(buffer)) {
        return type;
      }
    }
    throw new IllegalArgumentException("Unknown kind of buffer: " + buffer.getClass());
  }

  private static Buffer part(Buffer buffer, Type<?> type, long offset, int length) {
    return buffer.slice((int) (offset / type.width()), length / type.width());
  }

  private static @Nullable HostRange memoryOf(Buffer buffer, Type<?> type) {
    if (buffer.capacity() == 0) {
      return HostRange.of(new byte[0]);
    }
    if (!type.inNativeOrder(buffer)) {
      return null;
    }
    if (buffer.isDirect()) {
      // A view of a MemorySegment that has been closed throws here, and would crash in the core.
      type.copy(buffer.slice(0, 1), type.over(new byte[type.width()], type.width()));
      return HostRange.elements(buffer, 0, buffer.capacity(), type.width());
    }
    return buffer.hasArray()
        ? HostRange.of(buffer.array(), buffer.arrayOffset(), buffer.capacity())
        : null;
  }
}
