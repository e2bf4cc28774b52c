package dev.cleat;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cleat.junit.Simulator;
import dev.cleat.testing.Kernels;
import dev.cleat.testing.Stall;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModuleTest extends GpuTestBase {
  private static String ptx() throws IOException {
    return Files.readString(Kernels.file("ptx"));
  }

  private void assertWorks(CudaModule loaded) {
    DeviceBuffer buffer = upload(0);
    stream.launch(keep(loaded).kernel("poke"), ONE, buffer, 42);
    assertThat(ints(buffer)).containsExactly(42);
  }

  static Stream<Named<byte[]>> spellings() throws IOException {
    return Stream.of(
        Named.of("CRLF", ptx().replace("\n", "\r\n").getBytes(UTF_8)),
        Named.of("a BOM", ("\ufeff" + ptx()).getBytes(UTF_8)),
        Named.of("no final newline", ptx().strip().getBytes(UTF_8)),
        Named.of("a final NUL", (ptx() + "\0").getBytes(UTF_8)),
        Named.of("an accent in a comment", ("// café\n" + ptx()).getBytes(UTF_8)),
        Named.of("UTF-16", ptx().getBytes(UTF_16)));
  }

  @ParameterizedTest
  @MethodSource("spellings")
  void ptxLoadsHoweverAnEditorSavedIt(byte[] image) {
    assertWorks(gpu.loadModule(image));
  }

  @Test
  void aFatbinLoads() {
    assertWorks(gpu.loadModule(Kernels.file("fatbin")));
  }

  @Test
  void aCubinLoadsOnItsOwnArchitecture() {
    assumeTrue(runsTheCubin(), "The cubin is machine code for a GPU of compute capability 9.0.");
    assertWorks(gpu.loadModule(Kernels.file("cubin")));
  }

  @Test
  void aCubinIsRefusedElsewhereWithTheFlagThatCuresIt() {
    assumeFalse(runsTheCubin(), "This GPU runs the cubin.");
    assertThatThrownBy(() -> gpu.loadModule(Kernels.file("cubin")))
        .isInstanceOf(CudaException.class)
        .hasMessageContainingAll("CUDA_ERROR_NO_BINARY_FOR_GPU", "-arch=");
  }

  private boolean runsTheCubin() {
    return !Simulator.isActive() && gpu.device().computeCapabilityMajor() == 9;
  }

  @ParameterizedTest
  @ValueSource(strings = {"cubin", "fatbin"})
  void aBinaryThatIsCutShortAnywhereIsRefused(String format) throws IOException {
    byte[] whole = Files.readAllBytes(Kernels.file(format));
    for (int size = whole.length - 1; size >= 4; size -= 1 + size / 20) {
      byte[] cut = Arrays.copyOf(whole, size);
      assertRefused(() -> gpu.loadModule(cut), format + " is truncated", "only " + size);
    }
  }

  @Test
  void whatIsNoModuleIsRefusedWithAGuessAtWhatItIs() {
    assertRefused(() -> gpu.loadModule(new byte[0]), "empty");
    assertRefused(() -> gpu.loadModule(noise(1000)), "not PTX, a cubin or a fatbin");
    assertRefused(() -> gpu.loadModule("__global__ void f() {}".getBytes(UTF_8)), "CUDA source");
    assertRefused(() -> gpu.loadModule(new byte[] {0x1f, (byte) 0x8b, 8, 0}), "gzip");
    assertRefused(() -> gpu.loadModule(".version 7.0\n\0.target".getBytes(UTF_8)), "line 2", "NUL");
  }

  @Test
  void brokenPtxGivesTheCompilersLog() {
    byte[] image =
        """
        .version 7.0
        .target sm_75
        .address_size 64
        .visible .entry broken() {
          mov.u32 %undeclared, 1;
        }
        """
            .getBytes(UTF_8);
    assertThatThrownBy(() -> gpu.loadModule(image))
        .isInstanceOfSatisfying(CudaException.class, e -> assertThat(e.code()).isEqualTo(218))
        .hasMessageContainingAll("CUDA_ERROR_INVALID_PTX", "line 5", "%undeclared");
  }

  @Test
  void ptxThatIsCutShortIsRefused() throws IOException {
    byte[] image = ptx().substring(0, ptx().lastIndexOf("ret;")).getBytes(UTF_8);
    assertThatThrownBy(() -> gpu.loadModule(image))
        .isInstanceOf(CudaException.class)
        .hasMessageContainingAll("CUDA_ERROR_INVALID_PTX", "line");
  }

  @Test
  void ptxThatIsTooNewGivesBothVersions() throws IOException {
    byte[] image = ptx().replaceFirst("\\.version \\S+", ".version 19.9").getBytes(UTF_8);
    assertThatThrownBy(() -> gpu.loadModule(image))
        .isInstanceOfSatisfying(CudaException.class, e -> assertThat(e.code()).isEqualTo(222))
        .hasMessageContainingAll("19.9", "The driver supports CUDA ", "upgrade");
  }

  @Test
  void aFileThatCannotBeReadOrIsTooLargeIsNamed(@TempDir Path folder) throws IOException {
    for (Path unreadable : new Path[] {folder.resolve("missing.ptx"), folder}) {
      assertThatThrownBy(() -> gpu.loadModule(unreadable))
          .isInstanceOf(UncheckedIOException.class)
          .hasMessageContaining(unreadable.toString());
    }
    Path huge = folder.resolve("huge.ptx");
    try (RandomAccessFile sparse = new RandomAccessFile(huge.toFile(), "rw")) {
      sparse.setLength((1 << 30) + 1);
    }
    assertRefused(() -> gpu.loadModule(huge), "huge.ptx has 1073741825 bytes", "1073741824");
  }

  @Test
  void anUnknownKernelIsRefusedWithTheNamesOnOffer() {
    for (String name : new String[] {"saxpi", "", "counter", "größe😀"}) {
      assertRefused(
          () -> module.kernel(name),
          '"' + name + '"',
          "It has: add, add_table_to_counter,",
          "saxpy");
    }
    assertRefused(() -> module.kernel("saxpy\0"), "NUL");
  }

  @Test
  void anUnknownGlobalIsRefused() {
    for (String name : new String[] {"count", "", "saxpy"}) {
      assertRefused(() -> module.global(name), "no variable \"" + name + '"');
    }
    assertRefused(() -> module.global("counter\0"), "NUL");
  }

  @Test
  void globalsAreBuffersThatKernelsShare() {
    DeviceBuffer counter = module.global("counter");
    DeviceBuffer table = module.global("table");
    assertThat(ints(table)).containsExactly(2, 3, 5, 7);
    stream.copy(new int[] {100}, table.slice(8, 4));
    stream.launch(module.kernel("add_table_to_counter"), ONE, 2);
    stream.launch(module.kernel("add"), ONE, counter, counter, 1, 1000);
    counter.close();
    assertThat(ints(counter)).containsExactly(1141);
    assertThat(ints(keep(Kernels.load(gpu)).global("counter"))).containsExactly(41);
    assertOutside(() -> counter.slice(0, 5), "length 4");
    assertRefused(() -> stream.copy(table, counter), "only 4");
  }

  @Test
  void closingAModuleEndsItsViewsButNotItsQueuedLaunches() {
    CudaModule closed = Kernels.load(gpu);
    Kernel poke = closed.kernel("poke");
    DeviceBuffer counter = closed.global("counter");
    DeviceBuffer buffer = upload(0);
    try (Stall stall = stall(stream)) {
      stream.launch(poke, ONE, buffer, 3);
      closed.close();
      closed.close();
    }
    assertThat(ints(buffer)).containsExactly(3);
    assertClosed(() -> closed.kernel("poke"), "module");
    assertClosed(() -> closed.global("counter"), "module");
    assertClosed(() -> stream.launch(poke, ONE, buffer, 4), "module");
    assertClosed(poke::parameters, "module");
    assertClosed(poke::maxThreadsPerBlock, "module");
    assertClosed(() -> ints(counter), "module");
  }
}
