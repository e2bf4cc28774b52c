package dev.cleat.examples.host;

import static java.util.Objects.requireNonNull;
import static org.lwjgl.opengl.GL45C.GL_BGRA;
import static org.lwjgl.opengl.GL45C.GL_RGBA8;
import static org.lwjgl.opengl.GL45C.GL_TEXTURE_2D;
import static org.lwjgl.opengl.GL45C.GL_UNSIGNED_BYTE;
import static org.lwjgl.opengl.GL45C.glCreateTextures;
import static org.lwjgl.opengl.GL45C.glGetTextureImage;
import static org.lwjgl.opengl.GL45C.glTextureStorage2D;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Futures;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** One plugin in the host: its class loader, its thread, its OpenGL context and its texture. */
public final class View {
  private final ExecutorService thread = Executors.newSingleThreadExecutor();
  private final int side;
  private @Nullable Loaded loaded;

  private record Loaded(URLClassLoader loader, Plugin plugin, HeadlessGl gl, int texture) {}

  /** Loads and starts a plugin on a new thread, before or after that has OpenGL. */
  public View(String name, int side, boolean openGlFirst) {
    this.side = side;
    try {
      loaded = onItsThread(() -> load(name, openGlFirst));
    } catch (RuntimeException e) {
      thread.shutdown();
      throw e;
    }
  }

  /** Has the plugin draw, and reads the picture back through OpenGL. */
  public BufferedImage draw(double degrees) {
    Loaded current = requireNonNull(loaded);
    return onItsThread(
        () -> {
          current.plugin().draw(current.texture(), degrees);
          int[] pixels = new int[side * side];
          glGetTextureImage(current.texture(), 0, GL_BGRA, GL_UNSIGNED_BYTE, pixels);
          BufferedImage image = new BufferedImage(side, side, BufferedImage.TYPE_INT_RGB);
          image.setRGB(0, 0, side, side, pixels, 0, side);
          return image;
        });
  }

  /** Stops the plugin, and returns its class loader, which nothing should hold any more. */
  public WeakReference<ClassLoader> unload() {
    Loaded last = requireNonNull(loaded);
    loaded = null;
    try {
      return onItsThread(
          () -> {
            last.plugin().stop();
            last.gl().close();
            last.loader().close();
            return new WeakReference<>(last.loader());
          });
    } finally {
      thread.shutdown();
    }
  }

  private Loaded load(String name, boolean openGlFirst)
      throws IOException, ReflectiveOperationException {
    HeadlessGl early = openGlFirst ? new HeadlessGl(HeadlessGl.Renderer.forTheDriver()) : null;
    URLClassLoader loader = newLoader();
    Plugin plugin =
        loader
            .loadClass(Plugin.class.getPackageName() + ".RendererPlugin")
            .asSubclass(Plugin.class)
            .getConstructor()
            .newInstance();
    plugin.start(name);
    HeadlessGl gl = early == null ? new HeadlessGl(HeadlessGl.Renderer.forTheDriver()) : early;
    int texture = glCreateTextures(GL_TEXTURE_2D);
    glTextureStorage2D(texture, 1, GL_RGBA8, side, side);
    return new Loaded(loader, plugin, gl, texture);
  }

  /** It has the whole class path to itself, and shares only the JDK and {@link Plugin}. */
  private static URLClassLoader newLoader() throws IOException {
    List<URL> path = new ArrayList<>();
    for (String entry :
        Splitter.on(File.pathSeparator).split(System.getProperty("java.class.path"))) {
      path.add(new File(entry).toURI().toURL());
    }
    return new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
      @Override
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        return name.equals(Plugin.class.getName()) ? Plugin.class : super.findClass(name);
      }
    };
  }

  private <T> T onItsThread(Callable<T> task) {
    return requireNonNull(Futures.getUnchecked(thread.submit(task)));
  }
}
