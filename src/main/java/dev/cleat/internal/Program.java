package dev.cleat.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What NVRTC made of a {@link Source}. */
public final class Program {
  private static final Pattern VARIABLE =
      Pattern.compile("(?m)^(?:\\.\\w+ )?\\.(?:global|const) [^=;\\[]*?([\\w$]+)\\s*[\\[=;]");
  private static final Pattern KERNEL = Pattern.compile("(?ms)\\.entry ([\\w$]+)\\(.*?^\\}");

  private final byte[] cubin;
  private final byte[] ptx;
  private final String symbol;

  Program(byte[] cubin, byte[] ptx, String symbol) {
    this.cubin = cubin;
    this.ptx = ptx;
    this.symbol = symbol;
  }

  /** Machine code, which is empty for a virtual architecture. */
  public byte[] cubin() {
    return cubin;
  }

  /** The same code for the driver to compile. */
  public byte[] ptx() {
    return ptx;
  }

  /** The symbol of the kernel that was asked for, or nothing. */
  public String symbol() {
    return symbol;
  }

  /** The variables of {@code other} that this program's kernel may use. */
  public List<String> variablesSharedWith(Program other) {
    String reachable =
        KERNEL
            .matcher(new String(ptx, UTF_8))
            .replaceAll(kernel -> kernel.group(1).equals(symbol) ? "$0" : "");
    Matcher declarations = VARIABLE.matcher(new String(other.ptx, UTF_8));
    return declarations
        .results()
        .map(declaration -> declaration.group(1))
        // The compiler's own tables and strings never change.
        .filter(name -> !name.startsWith("$") && !name.startsWith("__"))
        .filter(name -> mentions(reachable, name) > 1)
        .toList();
  }

  private static long mentions(String code, String name) {
    return Pattern.compile("(?<![\\w$.%])" + Pattern.quote(name) + "(?![\\w$])")
        .matcher(code)
        .results()
        .count();
  }
}
