package dev.cleat.hosts;

import java.util.List;

/** What a host sees of a plugin that uses Cleat. No type of Cleat's crosses it. */
public interface Guest {
  /** The device memory that an open guest holds. */
  long BALLAST = 64 << 20;

  /** Opens a context with a budget, and keeps it in a static, as plugins do. */
  void open(String name, long budget);

  /** Runs a kernel, checks its result, and returns the context's name. */
  String compute();

  /** Allocates device memory, and keeps it. */
  void hold(long bytes);

  /** Allocates device memory, and drops it. */
  void leak(long bytes);

  /** Keeps a kernel running until the result is closed. */
  AutoCloseable stall();

  /** The name of the context of each resource that this plugin's Cleat lists. */
  List<String> liveResources();

  long liveBytes();

  /** Drops the context without closing it. */
  void forget();

  void shutDown();
}
