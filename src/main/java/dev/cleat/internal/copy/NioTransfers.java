package dev.cleat.internal.copy;

import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.bridge.Status;
import dev.cleat.internal.lifetime.Box;
import dev.cleat.internal.lifetime.Handle;
import dev.cleat.internal.lifetime.Waits;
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
import java.util.function.LongUnaryOperator;

/**
 * Copies the remaining elements of NIO buffers. Unless a buffer has an array, the JDK does the
 * copying to and from staging memory. That converts the byte order, and throws where native code
 * would crash: on a segment that another thread closes, or a mapped file that is cut short.
 */
public final class NioTransfers {
  private record Type<B extends Buffer>(
      Class<B> of, int width, Function<ByteBuffer, B> view, BiConsumer<B, B> put) {
    void copy(Buffer from, Buffer to) {
      put.accept(of.cast(to), of.cast(from));
    }
  }

  private static final List<Type<?>> TYPES =
      List.of(
          new Type<>(ByteBuffer.class, 1, bytes -> bytes, ByteBuffer::put),
          new Type<>(FloatBuffer.class, 4, ByteBuffer::asFloatBuffer, FloatBuffer::put),
          new Type<>(IntBuffer.class, 4, ByteBuffer::asIntBuffer, IntBuffer::put),
          new Type<>(DoubleBuffer.class, 8, ByteBuffer::asDoubleBuffer, DoubleBuffer::put),
          new Type<>(LongBuffer.class, 8, ByteBuffer::asLongBuffer, LongBuffer::put),
          new Type<>(ShortBuffer.class, 2, ByteBuffer::asShortBuffer, ShortBuffer::put),
          new Type<>(CharBuffer.class, 2, ByteBuffer::asCharBuffer, CharBuffer::put));

  private NioTransfers() {}

  /** Has read the buffer when it returns. */
  public static void upload(Handle stream, Buffer from, Box to) {
    Buffer source = from.slice();
    if (source.hasArray()) {
      Transfers.upload(stream, arrayOf(source), to, false);
      return;
    }
    Type<?> type = typeOf(source);
    long size = (long) source.remaining() * type.width();
    Box target = to.fittedTo(size);
    awaitWorkOn(stream, source, size, false);
    Transfers.run(stream, target, false, false, mover(source, type, false));
  }

  /** Has written the buffer when it returns. */
  public static void download(Handle stream, Box from, Buffer to) {
    if (to.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    Buffer target = to.slice();
    if (target.hasArray()) {
      Transfers.download(stream, from, arrayOf(target));
      return;
    }
    Type<?> type = typeOf(target);
    Transfers.checkDownload(from.size(), (long) target.remaining() * type.width(), type.width());
    awaitWorkOn(stream, target, from.size(), true);
    Transfers.run(stream, from, true, false, mover(target, type, true));
  }

  private static void awaitWorkOn(Handle stream, Buffer host, long size, boolean toWrite) {
    if (host.isDirect()) {
      Waits.forHostAccess(stream, Bridge.cleat_jni_address_of(host), size, toWrite);
    }
  }

  /** Copies between all of {@code memory} and an array of elements wider than a byte. */
  static void copyElements(Object array, int index, ByteBuffer memory, boolean toArray) {
    Buffer whole = wrap(array);
    Type<?> type = typeOf(whole);
    Buffer view = type.view().apply(memory);
    Buffer part = whole.slice(index, view.remaining());
    type.copy(toArray ? view : part, toArray ? part : view);
  }

  private static Buffer wrap(Object array) {
    if (array instanceof float[] elements) {
      return FloatBuffer.wrap(elements);
    }
    if (array instanceof int[] elements) {
      return IntBuffer.wrap(elements);
    }
    if (array instanceof double[] elements) {
      return DoubleBuffer.wrap(elements);
    }
    if (array instanceof long[] elements) {
      return LongBuffer.wrap(elements);
    }
    if (array instanceof short[] elements) {
      return ShortBuffer.wrap(elements);
    }
    return CharBuffer.wrap((char[]) array);
  }

  private static HostRange arrayOf(Buffer buffer) {
    return HostRange.of(buffer.array(), buffer.arrayOffset(), buffer.remaining());
  }

  private static Type<?> typeOf(Buffer buffer) {
    for (Type<?> type : TYPES) {
      if (type.of().isInstance(buffer)) {
        return type;
      }
    }
    throw new IllegalArgumentException("Unknown kind of buffer: " + buffer.getClass());
  }

  private static LongUnaryOperator mover(Buffer host, Type<?> type, boolean toHost) {
    long[] piece = new long[2];
    return transfer -> {
      Status.check(Bridge.cleat_transfer_piece(transfer, piece));
      ByteBuffer bytes = (ByteBuffer) Bridge.cleat_jni_wrap(piece[0], (int) piece[1]);
      Buffer staged = type.view().apply(bytes.order(ByteOrder.nativeOrder()));
      Buffer part = host.slice(host.position(), staged.remaining());
      host.position(host.position() + staged.remaining());
      type.copy(toHost ? staged : part, toHost ? part : staged);
      return Bridge.cleat_transfer_piece_moved(transfer);
    };
  }
}
