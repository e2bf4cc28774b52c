package dev.cleat.hosts;

import com.google.common.base.Verify;
import com.google.common.util.concurrent.internal.InternalFutureFailureAccess;
import dev.cleat.Cleat;
import java.net.URL;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.bytedeco.javacpp.Pointer;

/** Which libraries a plugin carries, and which it takes from its host. */
public enum Layout {
  JAVACPP_INSIDE,
  JAVACPP_IN_THE_HOST;

  /** The plugin's jars and folders of classes. */
  List<URL> classPath() {
    return Stream.of(
            Guest.class,
            Cleat.class,
            Verify.class,
            InternalFutureFailureAccess.class,
            Assertions.class,
            Pointer.class)
        .filter(type -> !isInTheHost(type.getName()))
        .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
        .toList();
  }

  /** A parent that shows a plugin the JDK and the host's interfaces, and hides the rest. */
  ClassLoader parent(String... interfaces) {
    return new ClassLoader(ClassLoader.getPlatformClassLoader()) {
      @Override
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (isInTheHost(name) || Stream.of(interfaces).anyMatch(name::startsWith)) {
          return ClassLoader.getSystemClassLoader().loadClass(name);
        }
        throw new ClassNotFoundException(name);
      }

      @Override
      protected URL findResource(String name) {
        boolean shown = Stream.of(interfaces).anyMatch(name.replace('/', '.')::startsWith);
        return shown ? ClassLoader.getSystemResource(name) : null;
      }
    };
  }

  private boolean isInTheHost(String className) {
    return this == JAVACPP_IN_THE_HOST && className.startsWith("org.bytedeco.");
  }
}
