package dev.cleat.bench;

import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** What every benchmark shares: a side for each thread, and a check of the result at the end. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init")
public abstract class Trial {
  /** How often one invocation repeats a short operation. */
  static final int BATCH = 100;

  @Param("cleat")
  public String library;

  /** Bytes or kernels, where a benchmark has a size. */
  @Param("0")
  public long size;

  Side side;

  void prepare() {}

  void check() {}

  @Setup
  public void open() {
    side = Side.open(library, Churn.SLOTS);
    prepare();
    side.synchronize();
  }

  @TearDown(Level.Iteration)
  public void drain() {
    side.synchronize();
  }

  @TearDown
  public void close() {
    side.synchronize();
    check();
    side.close();
  }
}
