package dev.cleat.gl;

import dev.cleat.CudaArray;
import dev.cleat.CudaBuffer;
import dev.cleat.CudaStream;
import dev.cleat.internal.diagnostics.ResourceKind;
import dev.cleat.internal.lifetime.ApiAccess;

/** An OpenGL 2D or 3D texture that {@link CudaGl} has registered. */
public final class GlTexture implements AutoCloseable {
  static final ResourceKind KIND = new ResourceKind("GlTexture");

  private final Registration registration;

  GlTexture(Registration registration) {
    this.registration = registration;
  }

  /** Hands the texture's first level to CUDA, as {@link GlBuffer#map} does a buffer. */
  public Mapping map(CudaStream stream) {
    return new Mapping(registration.new Scope(stream));
  }

  /** Ends the registration and any mapping, from any thread. It does not delete the texture. */
  @Override
  public void close() {
    registration.close();
  }

  /**
   * A scope in which CUDA has the texture. It belongs to the thread that opened it.
   *
   * <p>In a buffer, texels lie as {@code glGetTexImage} gives them with an alignment of 1: row 0
   * first, and then slice after slice. An RGB texel has four channels.
   */
  public static final class Mapping implements AutoCloseable {
    private final Registration.Scope scope;
    private final CudaArray array;

    private Mapping(Registration.Scope scope) {
      this.scope = scope;
      this.array = (CudaArray) ApiAccess.get().array(scope.memory());
    }

    /**
     * Returns the texture as an array, for copies, textures and a surface. It is a view that throws
     * once this scope is closed. Any stream and thread may use it, but it cannot be captured.
     */
    public CudaArray array() {
      return array;
    }

    /** {@return the bytes in all of its texels} */
    public long size() {
      return array.size();
    }

    /** {@return the texels in a row} */
    public int width() {
      return array.extent().x();
    }

    /** {@return the rows in a slice} */
    public int height() {
      return array.extent().y();
    }

    /** {@return the slices, of which a 2D texture has one} */
    public int depth() {
      return array.extent().z();
    }

    /** {@return the bytes in one texel} */
    public int texelSize() {
      return array.format().size();
    }

    /**
     * Queues a copy into the texture, on the stream that mapped it.
     *
     * @throws IllegalArgumentException unless the buffer has exactly {@link #size} bytes
     */
    public void copyFrom(CudaBuffer from) {
      scope.stream().copy(from, array);
    }

    /**
     * Queues a copy of the texture, on the stream that mapped it.
     *
     * @throws IllegalArgumentException if the buffer has fewer than {@link #size} bytes
     */
    public void copyTo(CudaBuffer to) {
      scope.stream().copy(array, to);
    }

    /** Hands the texture back, as {@link GlBuffer.Mapping#close} does a buffer. */
    @Override
    public void close() {
      scope.close();
    }
  }
}
