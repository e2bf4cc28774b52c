# Sourced by scripts/test: the stage that compares this build with the last release.

last_version=0.2.0
last_commit=e7e84afc72f35aa20f22e2577b8521ffc5d69a95
last_release=$root/.tools/release-$last_version
last_examples=$last_release/examples
last_scratch=$done_folder/last-release

# The release is in no Maven repository, so it is built from history, once. It is left
# unoptimised and without its drop-in, which makes the build several times quicker.
build_last_release() {
  [[ $(cat "$last_release/.commit" 2> /dev/null) != "$last_commit" ]] || return 0
  say "Building release $last_version into $last_release"
  local source=$last_release/source
  rm -rf "$last_release"
  mkdir -p "$source"
  git archive "$last_commit" | tar -x -C "$source"
  rm -r "$source/src/main/cpp/cudart"
  CMAKE_BUILD_TYPE=None CCACHE_BASEDIR=$source quietly maven --file "$source/pom.xml" -Dfast \
    -DskipTests -Dmaven.test.skip package dependency:copy-dependencies -DincludeScope=runtime \
    "-DoutputDirectory=$last_release/java"
  quietly cmake --install "$source/target/native" --prefix "$last_release"
  mv "$source/target/cleat-$last_version.jar" "$last_release/java"
  mv "$source/examples" "$last_examples"
  rm -rf "$source"
  echo "$last_commit" > "$last_release/.commit"
}

run_java() { "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED "$@"; }

check_java_api() {
  quietly maven -Dfast "-Dcleat.last.jar=$last_release/java/cleat-$last_version.jar" japicmp:cmp
}

# compile_old_example NAME KERNEL RESOURCE_FOLDER builds it against this build's jar.
compile_old_example() {
  local sources=$last_examples/$1/src/main classes=$last_scratch/$1
  mkdir -p "$classes/$3"
  "$CUDA_HOME/bin/nvcc" --ptx "--output-directory=$classes/$3" "$sources/cuda/$2.cu"
  find "$sources/java/dev" -name '*.java' -print0 |
    xargs -0 "$JAVA_HOME/bin/javac" --release 17 -cp "$dist/java/*" -d "$classes"
}

# build_old_scaler PREFIX FOLDER builds the release's JNI example against the Cleat in PREFIX.
build_old_scaler() {
  CUDACXX=$CUDA_HOME/bin/nvcc quietly cmake -S "$last_examples/own-jni" -B "$last_scratch/$2" \
    "-DCMAKE_PREFIX_PATH=$1"
  quietly cmake --build "$last_scratch/$2"
}

# run_old_scaler FOLDER PREFIX [LAUNCHER...] runs the library in FOLDER with the jars in PREFIX.
run_old_scaler() {
  "${@:3}" "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED \
    "-Djava.library.path=$last_scratch/$1" -cp "$2/java/*" \
    "$last_examples/own-jni/src/main/java/dev/cleat/examples/jni/Scaler.java"
}

check_old_examples() {
  compile_old_example saxpy saxpy .
  expect '[12.0, 24.0, 36.0]' run_java -cp "$dist/java/*:$last_scratch/saxpy" \
    dev.cleat.examples.saxpy.Saxpy

  compile_old_example volume-renderer raycast dev/cleat/examples/volume
  quietly run_java -cp "$dist/java/*:$last_scratch/volume-renderer" \
    dev.cleat.examples.volume.Main --output "$last_scratch/phantom.png"
  run_java src/test/demo/CheckPicture.java "$last_scratch/phantom.png"

  build_old_scaler "$dist" new-jni
  expect $'60\n120' run_old_scaler new-jni "$dist" "$dist/bin/cleat" run
}

# compile_plugin PREFIX FOLDER builds the plugin against the jars in PREFIX.
compile_plugin() {
  "$JAVA_HOME/bin/javac" --release 17 -cp "$1/java/*" -d "$2" src/test/release/SaxpyPlugin.java
  cp "$last_scratch/saxpy/saxpy.ptx" "$2"
}

check_side_by_side() {
  local old=("$last_scratch/old-plugin" "$last_release/java")
  local new=("$last_scratch/new-plugin" "$dist/java")
  compile_plugin "$last_release" "${old[0]}"
  compile_plugin "$dist" "${new[0]}"
  expect "" run_java src/test/release/SideBySide.java "${old[@]}" "${new[@]}"
  expect "" run_java src/test/release/SideBySide.java "${new[@]}" "${old[@]}"
}

# expect_mismatch JNI_RELEASE JAR_RELEASE COMMAND... fails unless the command ends in an exception,
# and names both releases.
expect_mismatch() {
  local output status=0 text="built for Cleat $1, and the Java object belongs to Cleat $2."
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == 1 && $output == *"$text"* ]] || die "expected \"$text\" from: ${*:3}
It ended with $status, and wrote: $output"
}

check_mismatched_jni() {
  local old=${last_version%.*} new
  new=$(sed -n 's/^#define CLEAT_MINOR_RELEASE "\(.*\)"/\1/p' "$dist/include/cleat/release.h")
  build_old_scaler "$last_release" old-jni
  expect_mismatch "$old" "$new" run_old_scaler old-jni "$dist"
  expect_mismatch "$new" "$old" run_old_scaler new-jni "$last_release"
}

stage_last-release() {
  if [[ ! -e $root/.git ]] || ! git cat-file -e "$last_commit^{commit}" 2> /dev/null; then
    skip "the git history here lacks release $last_version (commit ${last_commit:0:7})."
    return
  fi
  once build_with_tests
  once assemble_dist
  build_last_release
  check_java_api
  check_old_examples
  check_side_by_side
  check_mismatched_jni
}
