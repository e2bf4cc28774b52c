package dev.cleat.stress;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.cleat.stress.Owner.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What one operation has in hand. */
final class Step {
  final World world;
  final RandomGenerator random;

  private final List<Cell> held = new ArrayList<>();
  private final List<Owner> involved = new ArrayList<>();
  private final List<Lock> locks = new ArrayList<>();

  private Step(World world, RandomGenerator random) {
    this.world = world;
    this.random = random;
  }

  /** Returns false if the operation met a context that another thread had closed. */
  @CanIgnoreReturnValue
  static boolean run(World world, RandomGenerator random, Consumer<Step> operation) {
    Step step = new Step(world, random);
    try {
      operation.accept(step);
      step.held.forEach(world::shelve);
      return true;
    } catch (IllegalStateException e) {
      if (!String.valueOf(e.getMessage()).endsWith(" is closed.")
          || step.involved.stream().noneMatch(Owner::mayBeClosed)) {
        throw e;
      }
      List.copyOf(step.held).forEach(step::close);
      return false;
    } finally {
      step.locks.forEach(Lock::unlock);
    }
  }

  boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  /** From 0 to {@code most}, with each order of magnitude as likely as the next. */
  int upTo(int most) {
    return Math.min(most, (int) Math.pow(most + 2.0, random.nextDouble()) - 1);
  }

  int length(int most) {
    return oneIn(3) ? most : upTo(most);
  }

  int offset(Cell cell, int length) {
    return random.nextInt(cell.size() - length + 1);
  }

  /** An offset at which the address suits an int. The length is at most {@link Cell#wordBytes}. */
  int wordOffset(Cell cell, int length) {
    return cell.firstAligned(Integer.BYTES) + (random.nextInt(cell.wordBytes() - length + 1) & -4);
  }

  @SafeVarargs
  final <T> T anyOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  byte[] noise(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  @CanIgnoreReturnValue
  Owner involve(Owner owner) {
    involved.add(owner);
    return owner;
  }

  /** The cell goes on the shelf when the step ends. */
  @CanIgnoreReturnValue
  Cell hold(Cell cell) {
    held.add(cell);
    involve(cell.owner);
    return cell;
  }

  /** Any buffer. */
  @Nullable Cell take() {
    return takeFrom(world.buffers);
  }

  @Nullable Cell takeArray() {
    return takeFrom(world.arrays);
  }

  /** Any buffer or array. */
  @Nullable Cell takeAny() {
    return oneIn(4) ? takeArray() : take();
  }

  private @Nullable Cell takeFrom(Shelf<Cell> shelf) {
    Cell cell = shelf.take(random);
    return cell == null ? null : hold(cell);
  }

  /** The cell is the caller's to keep. */
  void keep(Cell cell) {
    held.remove(cell);
  }

  void drop(Cell cell) {
    keep(cell);
    world.refund(cell.weight);
  }

  void close(Cell cell) {
    cell.close();
    drop(cell);
  }

  /** Any context whose kernels can use the buffers of this one. */
  Owner near(Owner owner) {
    Owner other = world.anyOwner(random);
    return involve(other.sharesAddressesWith(owner) ? other : owner);
  }

  /** Any open stream of a context, which nobody captures or closes until the step ends. */
  Lane lane(Owner owner) {
    Lane lane = oneIn(4) ? null : owner.lanes.peek(random);
    return lane != null && !share(lane).closed ? lane : share(owner.home);
  }

  /** Whether this step now has the open stream to itself. */
  boolean claim(Lane lane) {
    involve(lane.owner);
    if (!lane.lock.writeLock().tryLock()) {
      return false;
    }
    locks.add(lane.lock.writeLock());
    return !lane.closed;
  }

  private Lane share(Lane lane) {
    involve(lane.owner);
    lane.lock.readLock().lock();
    locks.add(lane.lock.readLock());
    return lane;
  }
}
