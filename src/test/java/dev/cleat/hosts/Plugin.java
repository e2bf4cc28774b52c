package dev.cleat.hosts;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;

/** A {@link CleatGuest} in a class loader of its own, with its own copy of Cleat. */
public final class Plugin {
  private URLClassLoader loader;
  private Guest guest;

  public Plugin(Layout layout) throws ReflectiveOperationException {
    loader =
        new URLClassLoader(
            layout.classPath().toArray(URL[]::new), layout.parent(Guest.class.getName()));
    guest =
        loader
            .loadClass(CleatGuest.class.getName())
            .asSubclass(Guest.class)
            .getConstructor()
            .newInstance();
  }

  public Guest guest() {
    return guest;
  }

  /** Lets go of the plugin without telling it, and returns what should then be collected. */
  public WeakReference<ClassLoader> drop() throws IOException {
    WeakReference<ClassLoader> dropped = new WeakReference<>(loader);
    loader.close();
    loader = null;
    guest = null;
    return dropped;
  }

  /** The same, after the plugin has shut Cleat down. */
  public WeakReference<ClassLoader> unload() throws IOException {
    guest.shutDown();
    return drop();
  }
}
