package dev.cleat.examples.host;

import java.io.IOException;

/** All that the host knows of a plugin. No type of Cleat's crosses it. */
public interface Plugin {
  /** Gets ready to draw. The thread need not have an OpenGL context yet. */
  void start(String name) throws IOException;

  /** Draws into an RGBA8 texture of the current OpenGL context, always the same one. */
  void draw(int texture, double degrees);

  /** Gives everything back, before the plugin is unloaded. */
  void stop();
}
