package dev.cleat.internal.compile;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the uses of {@code long} in C++ text whose macros have not been expanded. */
final class PlainLongFinder {
  /** Comments and quoted text. Numbers and words are matched too, to pass over their insides. */
  private static final Pattern COMMENT_OR_TEXT =
      anyOf(
          "/\\*(?s:.*?)(?:\\*/|\\z)",
          "//[^\\n]*+",
          "(?:u8|[uUL])?R\"(?<mark>[^(\\s]{0,16})\\((?s:.*?)(?:\\)\\k<mark>\"|\\z)",
          "\"(?:\\\\.|[^\"\\n])*+\"?",
          "'(?:\\\\.|[^'\\n])*+'?",
          "(?<code>\\d[\\w']*+|\\w++)");

  private static final Pattern DIRECTIVE =
      Pattern.compile("^\\uFEFF?\\h*+#\\h*+(\\w*+).*", Pattern.MULTILINE | Pattern.UNIX_LINES);

  private static final Pattern SUSPECT =
      anyOf(
          // The words of one type, which may stand in any order.
          "(?<type>(?:\\b(?:long|double|int|signed|unsigned|const|volatile)\\b\\s*+)++)",
          // An integer with one L, which a macro may paste on.
          "(?<![\\w.']|[eEpP][+-])(?i:(?:0x[\\p{XDigit}']++|0b[01']++|\\d[\\d']*+)(?:u?l|lu))\\b",
          "##\\h*+(?:U?L|LU|ul)\\b",
          // A vector. Where its place does not tell, long1 may be a longitude.
          "\\b(?:make_u?|u)long[1-4]|<long[1-4]>|\\blong[1-4](?=\\h++\\w|\\*[ )])",
          "\\b(?<vectorOrVariable>long[1-4])\\b",
          "\\b(?:labs|lrintf?|lroundf?)(?=\\h*+\\()|\\bU?LONG_M(?:IN|AX)\\b");

  /** A vector's name where no type could stand. */
  private static final Pattern VARIABLE =
      anyOf(
          "(?:[-+/*&.]|->)\\h*+long[1-4]\\b",
          "\\blong[1-4](?=\\h*+[-+/=.])",
          ",\\h*+long[1-4](?=\\h*+;)",
          "\\b(?!const\\b|volatile\\b|struct\\b|new\\b)\\w++\\h++long[1-4](?=\\h*+[,;)\\[])");

  private static final Pattern WIDTH = Pattern.compile("long|double");
  private static final int QUOTED_ON_EACH_SIDE = 40;

  private PlainLongFinder() {}

  /** The first one, as {@code "long" in "long x;"}. */
  static Optional<String> find(String text) {
    String code = codeOf(text);
    Set<String> variables = variablesIn(code);
    Matcher found = SUSPECT.matcher(code);
    while (found.find()) {
      boolean isOtherType = found.group("type") != null && !isPlainLong(found.group());
      if (!isOtherType && !variables.contains(found.group("vectorOrVariable"))) {
        return Optional.of(describe(found, code));
      }
    }
    return Optional.empty();
  }

  /** Leaves out what declares nothing, and ends each macro so that no type runs on past it. */
  private static String codeOf(String text) {
    Matcher parts = COMMENT_OR_TEXT.matcher(text.replaceAll("\\r\\n?", "\n").replace("\\\n", ""));
    String code = parts.replaceAll(part -> parts.group("code") == null ? " " : "$0");
    return DIRECTIVE
        .matcher(code)
        .replaceAll(line -> line.group(1).equals("define") ? "$0\n;" : ";");
  }

  private static Set<String> variablesIn(String code) {
    return VARIABLE
        .matcher(code)
        .results()
        .map(use -> code.substring(use.end() - "long1".length(), use.end()))
        .collect(toSet());
  }

  private static boolean isPlainLong(String type) {
    return WIDTH.matcher(type).results().map(MatchResult::group).toList().equals(List.of("long"));
  }

  private static String describe(MatchResult found, String code) {
    int at = found.start();
    int start = Math.max(code.lastIndexOf('\n', at) + 1, at - QUOTED_ON_EACH_SIDE);
    int end = Math.min((code + '\n').indexOf('\n', at), found.end() + QUOTED_ON_EACH_SIDE);
    return quoted(found.group()) + " in " + quoted(code.substring(start, end));
  }

  private static String quoted(String code) {
    return '"' + CharMatcher.whitespace().trimAndCollapseFrom(code, ' ') + '"';
  }

  private static Pattern anyOf(String... patterns) {
    return Pattern.compile(String.join("|", patterns));
  }
}
