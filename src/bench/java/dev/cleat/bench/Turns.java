package dev.cleat.bench;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * The JMH benchmark. Each iteration is one side's turn at a workload. A shared host changes speed
 * from one moment to the next, and short turns let every side meet the same moments.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init")
public class Turns {
  private record Player(Side side, Workload workload) {}

  @Param("Allocations.device")
  public String workload;

  /** In the order of their turns, with commas between. */
  @Param("cleat")
  public String sides;

  @Param("0")
  public long size;

  private final List<Player> players = new ArrayList<>();
  private int turn;
  private Player current;

  @Setup
  public void open() {
    for (String name : Splitter.on(',').split(sides)) {
      Side side = Side.open(name, Churn.SLOTS);
      players.add(new Player(side, Workload.open(workload, side, size)));
      side.synchronize();
    }
  }

  @Setup(Level.Iteration)
  public void beginTurn() {
    current = players.get(turn++ % players.size());
    current.side().takeThread();
  }

  @Benchmark
  public void run() {
    current.workload().run();
  }

  @TearDown(Level.Iteration)
  public void endTurn() {
    current.side().synchronize();
  }

  /** The sides copy into one array, so each runs once more ahead of its check. */
  @TearDown
  public void close() {
    for (Player player : players) {
      player.side().takeThread();
      player.workload().run();
      player.side().synchronize();
      player.workload().check();
      player.side().close();
    }
  }
}
