package dev.cleat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CudaScopeTest {
  private final CudaScope scope = new CudaScope();
  private final List<String> closed = new ArrayList<>();

  private AutoCloseable named(String name) {
    return () -> closed.add(name);
  }

  private static AutoCloseable throwing(Exception failure) {
    return () -> {
      throw failure;
    };
  }

  @Test
  void itClosesEachResourceOnceLastFirst() {
    AutoCloseable first = named("first");
    assertThat(scope.add(first)).isSameAs(first);
    scope.add(named("second"));
    scope.close();
    scope.close();
    assertThat(closed).containsExactly("second", "first");
  }

  @Test
  void itClosesEverythingAndThrowsTheFirstFailureWithTheRestSuppressed() {
    RuntimeException later = new IllegalStateException("later");
    RuntimeException first = new IllegalArgumentException("first");
    scope.add(named("still closed"));
    scope.add(throwing(later));
    scope.add(throwing(first));
    assertThatThrownBy(scope::close).isSameAs(first).hasSuppressedException(later);
    assertThat(closed).containsExactly("still closed");
  }

  @Test
  void aCheckedFailureIsWrapped() {
    IOException failure = new IOException("full");
    scope.add(throwing(failure));
    assertThatThrownBy(scope::close).isInstanceOf(UncheckedIOException.class).hasCause(failure);
  }

  @Test
  void anInterruptedCloseLeavesTheInterruptSet() {
    scope.add(throwing(new InterruptedException()));
    assertThatThrownBy(scope::close).hasCauseInstanceOf(InterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void whatIsAddedTooLateIsClosedAndRefused() {
    scope.close();
    GpuTestBase.assertClosed(() -> scope.add(named("late")), "scope");
    assertThat(closed).containsExactly("late");
  }

  @Test
  void manyThreadsMayAddAtOnce() {
    AtomicInteger count = new AtomicInteger();
    IntStream.range(0, 20_000)
        .parallel()
        .forEach(i -> scope.<AutoCloseable>add(count::incrementAndGet));
    scope.close();
    assertThat(count).hasValue(20_000);
  }
}
