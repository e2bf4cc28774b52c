package dev.cleat.faults;

import static dev.cleat.faults.Rig.LARGE;
import static dev.cleat.faults.Rig.SMALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cleat.Cleat;
import dev.cleat.DeviceBuffer;
import dev.cleat.PinnedBuffer;
import dev.cleat.junit.Simulator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A Java singleton's destructor is a shutdown hook, or nothing at all. */
class SingletonTest {
  enum Destructor {
    REGISTERED_BEFORE_CUDA_STARTS,
    REGISTERED_AFTER_CUDA_STARTS,
    RACING_ANOTHER_HOOK_THAT_SHUTS_CLEAT_DOWN,
    NONE
  }

  /** It is made on first use. */
  private static final class Singleton {
    static final Rig RIG = new Rig();
    static final DeviceBuffer DEVICE = RIG.filled(LARGE, 1);
    static final PinnedBuffer PINNED = RIG.pinned(SMALL, 2);

    static void use() {
      RIG.stream.copy(PINNED, DEVICE);
    }

    static void destroy() {
      DEVICE.close();
      PINNED.close();
      RIG.close();
      if (Simulator.isActive()) {
        assertThat(Simulator.get("objects")).isZero();
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSingletonThatHoldsDeviceMemoryLeavesTheExitStatusAndStderrAlone(Destructor destructor)
      throws Exception {
    assertThat(Child.create().run(() -> useAndExit(destructor)).expect(7)).isEmpty();
  }

  private static void useAndExit(Destructor destructor) {
    if (destructor == Destructor.REGISTERED_BEFORE_CUDA_STARTS) {
      atExit(Singleton::destroy);
    }
    Singleton.use();
    if (destructor == Destructor.REGISTERED_AFTER_CUDA_STARTS) {
      atExit(Singleton::destroy);
    } else if (destructor == Destructor.RACING_ANOTHER_HOOK_THAT_SHUTS_CLEAT_DOWN) {
      atExit(Singleton::destroy);
      atExit(Cleat::shutdown);
    }
    System.exit(7);
  }

  private static void atExit(Runnable hook) {
    Runtime.getRuntime().addShutdownHook(new Thread(hook));
  }
}
