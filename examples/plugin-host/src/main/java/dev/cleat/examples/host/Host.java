package dev.cleat.examples.host;

import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import javax.imageio.ImageIO;

/** Loads two plugins, unloads the first while the second goes on, and saves what they drew. */
public final class Host {
  private Host() {}

  /** Takes a folder for the pictures, and optionally their side in pixels. */
  public static void main(String[] args) throws IOException {
    if (args.length < 1
        || args.length > 2
        || (args.length == 2 && !args[1].matches("[1-9]\\d{0,3}"))) {
      System.err.println("usage: Host FOLDER [SIDE]");
      System.exit(2);
    }
    int side = args.length == 2 ? Integer.parseInt(args[1]) : 256;
    View front = new View("front", side, /* openGlFirst= */ false);
    View turning = new View("turning", side, /* openGlFirst= */ true);
    try {
      try {
        save(front.draw(0), args[0], "front.png");
        save(turning.draw(45), args[0], "turned.png");
      } finally {
        front.unload();
      }
      save(turning.draw(90), args[0], "side.png");
    } finally {
      turning.unload();
    }
  }

  private static void save(BufferedImage image, String folder, String name) throws IOException {
    File file = new File(folder, name);
    ImageIO.write(image, "png", file);
    System.out.println("Wrote " + file);
  }
}
