package dev.cleat.examples.host;

import dev.cleat.Cleat;
import dev.cleat.CudaContext;
import dev.cleat.CudaStream;
import dev.cleat.examples.volume.Phantom;
import dev.cleat.examples.volume.VolumeRenderer;
import dev.cleat.gl.CudaGl;
import dev.cleat.gl.GlTexture;
import java.io.IOException;
import java.nio.channels.Channels;
import org.jspecify.annotations.Nullable;

/** The volume renderer as a plugin, with a copy of Cleat of its own. */
public final class RendererPlugin implements Plugin {
  @SuppressWarnings("NullAway.Init")
  private VolumeRenderer renderer;

  private @Nullable GlTexture screen;

  /** The host calls this. */
  public RendererPlugin() {}

  @Override
  public void start(String name) throws IOException {
    CudaContext gpu = CudaContext.builder(0).name(name).deviceMemoryLimit(256 << 20).open();
    renderer =
        new VolumeRenderer(gpu, Phantom.SIZE, Channels.newChannel(Phantom.voxels().openStream()));
  }

  @Override
  public void draw(int texture, double degrees) {
    CudaStream stream = renderer.stream();
    if (screen == null) {
      screen = CudaGl.registerTexture2D(stream.context(), texture);
    }
    try (GlTexture.Mapping target = screen.map(stream)) {
      renderer.renderInto(target.array(), degrees);
    }
  }

  @Override
  public void stop() {
    Cleat.shutdown(); // Closes all that this plugin made, and nothing of the other's.
    CudaGl.releasePending();
  }
}
