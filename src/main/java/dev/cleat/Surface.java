package dev.cleat;

import dev.cleat.internal.bridge.Bridge;
import dev.cleat.internal.lifetime.Region;

/**
 * An array, as a kernel takes it for a {@code cudaSurfaceObject_t}. The kernel counts as writing
 * it. It is a view, as a {@link Texture} is. A surface's x coordinate counts bytes, and not texels.
 */
public final class Surface {
  private final Region region;

  Surface(Region view) {
    this.region = view;
    view.handle().call(raw -> Bridge.cleat_jni_surface_check(view.span()));
  }

  @Override
  public String toString() {
    return "Surface of " + region.size() + " bytes";
  }

  Region region() {
    return region;
  }
}
