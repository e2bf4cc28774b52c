package dev.cleat.internal.compile;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainLongFinderTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "long sum = 0;",
        "int n = (unsigned long) x * y;",
        "const long int* p;",
        "Span<long> x;",
        "void f(long long a, long);",
        "#define INDEX long",
        "#if 1\nlong x;\n#endif",
        "auto x = 1L << 40;",
        "auto x = 0xffUL;",
        "auto x = 1'000lu;",
        "int n = 1'000; long x;",
        "char quote = '\"'; long x;",
        "char slash = '\\\\'; long x;",
        "f(\"http://\"); long x;",
        "f(R\"(\")\"); long x;",
        "// It's\r\nlong x;",
        "/* long */ long x;",
        "// one\rlong x;",
        "lo\\\r\nng x;",
        "#define WIDE long long\nconst long x = 1;",
        "#define INDEX long\n\nconst double x = 1;",
        "#ifdef A\nlong\n#else\ndouble\n#endif\nx;",
        "#define WIDE(x) x##UL",
        "long2 v;",
        "((long2*) p)->y;",
        "auto v = make_long2(1, 2);",
        "ulong4 *p;",
        "Span<long4> v;",
        "n = sizeof(long2);",
        "long2 *p = (long2 *) q;",
        "const long2& v = f();",
        "using Pair = long2;",
        "Array<int, long2, 3> v;",
        "auto v = long2{1, 2};",
        "long2\nv;",
        "float long1; n = sizeof(const long2);",
        "x = labs(y);",
        "x = LONG_MAX;",
        "\uFEFFlong x;"
      })
  void theseHaveOne(String source) {
    assertThat(PlainLongFinder.find(source)).isPresent();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "long long a; unsigned long long int b; long unsigned long c;",
        "long double a; double long b;",
        "long /* very */ long a;",
        "#define INDEX long \\\r\n long",
        "float long1, too_long, longest; longlong2 v;",
        "auto x = 1LL + 0xfULL + 1llu + 1.0L + 1e3L + 1e-3L + v1L;",
        "// long",
        "// so \\\r\n long",
        "/* so\n long */",
        "printf(\"too \\\" long\");",
        "f(u8R\"x(\n)\" long)x\");",
        "#if __cplusplus >= 201703L\n#endif",
        "#if A /* so\n long */\n#endif",
        "\uFEFF#include <long.h>",
        "#define WIDE(x) x##ULL",
        "d = (long2 - long1) * llabs(labs) + long1 * LLONG_MAX;",
        "void f(real long1, const float* long2) { g(long1, long2); }",
        "double long1, long2; h(long1, cos(long2));",
        "#error too long"
      })
  void theseHaveNone(String source) {
    assertThat(PlainLongFinder.find(source)).isEmpty();
  }

  @Test
  void theFirstIsNamedWithItsCode() {
    assertThat(PlainLongFinder.find("/* one\r\n two */\r\nunsigned\tlong x = 1L;"))
        .contains("\"unsigned long\" in \"unsigned long x = 1L;\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"\\n", "/* ", "int ", "#if \\\n", "1'"})
  void aLargeSourceDoesNotOverflowTheStack(String piece) {
    assertThat(PlainLongFinder.find(piece.repeat(500_000))).isEmpty();
  }
}
