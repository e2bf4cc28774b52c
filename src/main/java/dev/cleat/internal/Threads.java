package dev.cleat.internal;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.PrivilegedAction;
import java.util.concurrent.ThreadFactory;

/** Cleat's own threads, and what it needs to know about the caller's. */
final class Threads {
  private static final MethodHandle IS_VIRTUAL = findIsVirtual();

  private Threads() {}

  /** Daemon threads that inherit nothing, and so keep no caller's class loader alive. */
  static ThreadFactory named(String nameFormat) {
    return new ThreadFactoryBuilder()
        .setNameFormat(nameFormat)
        .setDaemon(true)
        .setThreadFactory(Threads::detached)
        .build();
  }

  static boolean onVirtualThread() {
    try {
      return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
    } catch (Throwable e) {
      throw new LinkageError("Thread.isVirtual failed", e);
    }
  }

  @SuppressWarnings("removal")
  private static Thread detached(Runnable body) {
    PrivilegedAction<Thread> create = () -> new Thread(null, body, "cleat", 0, false);
    // Before JDK 24, a thread also inherits the protection domains on its creator's stack.
    Thread thread =
        Runtime.version().feature() < 24
            ? java.security.AccessController.doPrivileged(create)
            : create.run();
    thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
    return thread;
  }

  private static MethodHandle findIsVirtual() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
    } catch (ReflectiveOperationException e) {
      return MethodHandles.dropArguments(
          MethodHandles.constant(boolean.class, false), 0, Thread.class);
    }
  }
}
