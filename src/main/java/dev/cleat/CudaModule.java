package dev.cleat;

import dev.cleat.internal.Bridge;
import dev.cleat.internal.Handle;
import dev.cleat.internal.Region;
import dev.cleat.internal.Text;
import org.jspecify.annotations.Nullable;

/**
 * Loaded GPU code. Its kernels and globals are views: they need no closing, and keep the module
 * from being collected but not from being closed.
 */
public final class CudaModule implements AutoCloseable {
  private final Handle handle;
  private final @Nullable TemplateKernels templates;

  CudaModule(Handle handle, @Nullable TemplateKernels templates) {
    this.handle = handle;
    this.templates = templates;
  }

  /**
   * Finds a kernel and loads it, so that its first launch does not have to. Loading makes all later
   * kernels wait for those that are running, so find kernels early.
   *
   * <p>The name is its symbol, or its name in C++: {@code "scale"}, {@code
   * "filters::scale<float>"}, or for one of several overloads {@code "scale(float*, int)"}. In a
   * module from {@link CudaContext#compile}, a template is instantiated here if need be, which
   * compiles and loads again.
   *
   * @throws IllegalArgumentException with the names that there are, if it is not one of them
   */
  public Kernel kernel(String name) {
    try {
      return Kernel.find(this, handle, name, name);
    } catch (IllegalArgumentException e) {
      if (templates == null || !name.contains("<")) {
        throw e;
      }
      return templates.find(this, name);
    }
  }

  /**
   * Finds a {@code __device__} or {@code __constant__} variable.
   *
   * @throws IllegalArgumentException if there is none of that name
   */
  public DeviceBuffer global(String name) {
    long[] place = new long[2];
    handle.call(
        raw -> Text.pass(name, (text, size) -> Bridge.cleat_module_global(raw, text, size, place)));
    return new DeviceBuffer(new Region(handle, place[0], place[1], this));
  }

  /**
   * Closes the module without waiting. Launches that are queued still run. Unloading would wait for
   * every kernel on the device, so it is left to the next {@code loadModule} or {@code trim}.
   */
  @Override
  public void close() {
    handle.close();
    if (templates != null) {
      templates.close();
    }
  }

  Handle handle() {
    return handle;
  }
}
