package dev.cleat.stress;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Where threads leave things for each other. */
final class Shelf<T> {
  private final List<T> items = new ArrayList<>();

  synchronized void put(T item) {
    items.add(item);
  }

  synchronized int size() {
    return items.size();
  }

  /** Any item, which stays on the shelf. */
  synchronized @Nullable T peek(RandomGenerator random) {
    return items.isEmpty() ? null : items.get(random.nextInt(items.size()));
  }

  /** Any item. It is often the latest, whose work is the likeliest to be queued still. */
  synchronized @Nullable T take(RandomGenerator random) {
    int last = items.size() - 1;
    if (last < 0) {
      return null;
    }
    if (random.nextBoolean()) {
      Collections.swap(items, random.nextInt(last + 1), last);
    }
    return items.remove(last);
  }

  synchronized List<T> takeAll() {
    List<T> all = List.copyOf(items);
    items.clear();
    return all;
  }
}
