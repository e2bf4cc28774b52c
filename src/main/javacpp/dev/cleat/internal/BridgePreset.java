package dev.cleat.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.bytedeco.javacpp.annotation.NoException;
import org.bytedeco.javacpp.annotation.Platform;
import org.bytedeco.javacpp.annotation.Properties;
import org.bytedeco.javacpp.tools.BuildEnabled;
import org.bytedeco.javacpp.tools.Info;
import org.bytedeco.javacpp.tools.InfoMap;
import org.bytedeco.javacpp.tools.InfoMapper;
import org.bytedeco.javacpp.tools.Logger;

/** Tells JavaCPP how to generate {@code Bridge}: static methods over primitives and arrays only. */
@Properties(
    value =
        @Platform(
            include = {BridgePreset.BRIDGE, BridgePreset.JNI_ARRAYS},
            library = "jnicleat"),
    global = "dev.cleat.internal.Bridge",
    target = "dev.cleat.internal")
@NoException
public class BridgePreset implements BuildEnabled, InfoMapper {
  static final String BRIDGE = "bridge/bridge.hpp";
  static final String JNI_ARRAYS = "bridge/jni_arrays.hpp";

  private String includePath = "";

  @Override
  public void init(Logger logger, java.util.Properties properties, String encoding) {
    includePath = properties.getProperty("platform.includepath", "");
  }

  @Override
  public void map(InfoMap infoMap) {
    infoMap
        .put(new Info("int8_t").cast().valueTypes("byte").pointerTypes("byte[]"))
        .put(new Info("int32_t").cast().valueTypes("int").pointerTypes("int[]"))
        .put(new Info("int64_t").cast().valueTypes("long").pointerTypes("long[]"));

    // Left alone, a constant would become a native getter, which has to ask the loaded library.
    for (MatchResult constant : find(BRIDGE, "constexpr (\\w+ (\\w+) = [^;]+;)")) {
      declare(infoMap, constant.group(2), "final " + constant.group(1));
    }
    // withEnv supplies the JNIEnv and the jclass, which the parser has no way to leave out.
    for (MatchResult function :
        find(JNI_ARRAYS, "(\\w+ (\\w+))\\(JNIEnv[^,]*,\\s*jclass,([^)]*)")) {
      String signature = function.group(1) + "(" + function.group(3).strip() + ");";
      declare(infoMap, function.group(2), "native " + signature);
    }
  }

  private static void declare(InfoMap infoMap, String name, String inCppTypes) {
    String declaration =
        inCppTypes
            .replace("int32_t ", "int ")
            .replace("int64_t ", "long ")
            .replace("bool ", "boolean ")
            .replace("jobject ", "@Raw(withEnv = true) Object ");
    infoMap.put(new Info(name).javaText("public static " + declaration + "\n"));
  }

  private List<MatchResult> find(String header, String pattern) {
    try {
      String text = Files.readString(Path.of(includePath, header));
      return Pattern.compile(pattern).matcher(text).results().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Hides JavaCPP's loader from the static initialiser that {@code Bridge} is generated with. That
   * one would start a thread and fill caches which keep a plugin's class loader alive. {@code
   * NativeLoader} loads the library instead.
   */
  static final class Loader {
    private Loader() {}

    static void load() {}
  }
}
