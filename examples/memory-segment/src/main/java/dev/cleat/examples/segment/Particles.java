package dev.cleat.examples.segment;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.util.Objects.requireNonNull;

import dev.cleat.CudaContext;
import dev.cleat.Kernel;
import dev.cleat.LaunchConfig;
import dev.cleat.PinnedBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.NullMarked;

/** An array of C structs in pinned memory, which Java and a kernel both work on in place. */
@NullMarked
public final class Particles {
  private static final int COUNT = 3;
  private static final MemoryLayout PARTICLE =
      MemoryLayout.structLayout(JAVA_FLOAT.withName("position"), JAVA_FLOAT.withName("speed"));
  private static final long POSITION = PARTICLE.byteOffset(groupElement("position"));
  private static final long SPEED = PARTICLE.byteOffset(groupElement("speed"));

  private Particles() {}

  /** Prints [100.0, 110.0, 120.0]. */
  public static void main(String[] args) throws IOException {
    MemorySegment particles;
    try (InputStream ptx = requireNonNull(Particles.class.getResourceAsStream("/particles.ptx"));
        CudaContext gpu = CudaContext.open(0)) {
      Kernel advance = gpu.loadModule(ptx.readAllBytes()).kernel("advance");
      PinnedBuffer pinned = gpu.allocatePinned(COUNT * PARTICLE.byteSize());
      particles = MemorySegment.ofBuffer(pinned.asByteBuffer());
      for (int i = 0; i < COUNT; i++) {
        MemorySegment particle = particles.asSlice(i * PARTICLE.byteSize(), PARTICLE);
        particle.set(JAVA_FLOAT, POSITION, 100);
        particle.set(JAVA_FLOAT, SPEED, i);
      }
      gpu.stream().launch(advance, LaunchConfig.covering(COUNT), pinned, COUNT, 10f);
      gpu.stream().synchronize(); // A segment does not wait for queued work.
    }
    // The segment keeps its memory, although the buffer and the context have been closed.
    System.out.println(
        particles.elements(PARTICLE).map(each -> each.get(JAVA_FLOAT, POSITION)).toList());
  }
}
