# Sourced by scripts/test: the stages that take a release to other systems.
source "$root/scripts/lib/platforms.sh"

unpacked=$done_folder/release
demo_project=$done_folder/demo-project
in_root=$root/scripts/lib/in-root
arm_root=$root/.tools/root-arm64
# All that src/test/ports/exceptions.cpp writes if it passes.
exceptions_passed="cleat: deferred frees wait for a later call: Resource temporarily unavailable"

need_port_tools() {
  need unzip has unzip
  need bubblewrap has bwrap
  need qemu-user-static has qemu-aarch64-static
  need clang-19 has clang++-19
  need libc++-19-dev has_file '/usr/lib/llvm-19/lib/libc++.so'
  need libc++abi-19-dev has_file '/usr/lib/llvm-19/lib/libc++abi.so'
}

# archive_of PLATFORM is where its archive lies unpacked.
archive_of() { echo "$unpacked/cleat-$version-$1"; }

unpack_release() {
  local archive
  scripts/release
  mkdir -p "$unpacked"
  for archive in "$release"/*.tar.gz; do tar -C "$unpacked" -xf "$archive"; done
  unzip -qo "$release"/*.zip -d "$unpacked"
  unzip -qo "$release/java/cleat-$version.jar" -d "$unpacked/jar"
  unzip -qo "$release/java/cudart/cleat-$version-cudart.jar" -d "$unpacked/jar"
}

# build_programs PLATFORM FOLDER OPTION... builds src/test/ports against the platform's archive.
build_programs() {
  quietly cmake -S src/test/ports -B "$2" "-DCMAKE_PREFIX_PATH=$(archive_of "$1")" \
    "-DCUDAToolkit_ROOT=$CUDA_HOME" "${@:3}"
  quietly cmake --build "$2"
}

# The demo as a Maven project outside the checkout, whose one dependency is the release.
build_demo_project() {
  local repository=$done_folder/release-repository
  local resources=$demo_project/src/main/resources/dev/cleat/examples/volume
  make_repository
  mkdir -p "$resources"
  cp src/test/ports/pom.xml "$demo_project"
  cp -a examples/volume-renderer/src/main/java "$demo_project/src/main"
  cp src/test/ports/DropIn.java "$demo_project/src/main/java"
  "$CUDA_HOME/bin/nvcc" --ptx -arch=compute_75 "--output-directory=$resources" \
    examples/volume-renderer/src/main/cuda/raycast.cu
  maven_in "$demo_project" "-Dcleat.repository=$release/maven" "-Dcleat.version=$version" \
    compile dependency:copy-dependencies
}

# run_project PICTURE HEIGHT JAVA_COMMAND... runs the demo, and loads the jar's drop-in.
run_project() {
  local java=(env CLEAT_DRIVER=sim "${@:3}" --enable-native-access=ALL-UNNAMED
    -cp "$demo_project/target/classes:$demo_project/target/dependency/*")
  once build_demo_project
  "${java[@]}" dev.cleat.examples.volume.Main --output "$1" --height "$2" | tee "$1.report"
  grep -qx 'Live resources: 0' "$1.report" || die "the demo did not end with 0 live resources."
  expect "" "${java[@]}" DropIn
}

stage_release() {
  local platform stem=$release/maven/dev/cleat/cleat/$version/cleat-$version
  once unpack_release
  for platform in "${platforms[@]}"; do
    [[ $platform == linux-* ]] || continue
    python3 scripts/lib/symbols.py "$platform" "$(archive_of "$platform")" \
      "$unpacked/jar/dev/cleat/internal/$platform" \
      "$unpacked/jar/org/bytedeco/cuda/${platform/aarch64/arm64}"
  done
  cmp "$stem.pom" pom.xml
  cmp "$stem.jar" "$release/java/cleat-$version.jar"
  check_jar_entries "$stem"
  quietly "$JAVA_HOME/bin/java" -jar "$release/java/cleat-$version.jar" doctor

  build_programs linux-x86_64 "$unpacked/gcc"
  build_programs linux-x86_64 "$unpacked/clang" -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCMAKE_CXX_FLAGS=-stdlib=libc++
  expect "$exceptions_passed" "$unpacked/gcc/exceptions"
  expect "$exceptions_passed" "$unpacked/clang/exceptions"
  expect "" "$unpacked/gcc/reload" "$unpacked"/jar/dev/cleat/internal/linux-x86_64/*.so
}

# The suites are this machine's build, and find the release's libraries in place of its own.
stage_release-native() {
  local archive
  archive=$(archive_of linux-x86_64)
  once build_with_tests
  once unpack_release
  CLEAT_NVRTC=$(find_nvrtc) CLEAT_NVJITLINK=$(find_nvjitlink) bwrap --dev-bind / / \
    --bind "$archive/bin" "$native/bin" --bind "$archive/lib" "$native/lib" \
    ctest --test-dir "$native" --output-on-failure --no-tests=error --parallel "$cores"
}

# make_old_root PLATFORM FOLDER makes a system of glibc 2.17 and the unwinder, and nothing else.
make_old_root() {
  local compiler
  compiler=$(compiler_of "$1")
  mkdir -p "$2"
  cp -a "$("$compiler" -print-sysroot)/lib64" "$2"
  cp "$("$compiler" -print-file-name=libgcc_s.so.1)" "$2/lib64"
  ln -s lib64 "$2/lib"
}

stage_old-linux() {
  local platform old=$done_folder/old-root programs
  export CLEAT_DRIVER=sim
  once unpack_release
  for platform in linux-x86_64 linux-aarch64; do
    programs=$unpacked/$platform-programs
    make_old_root "$platform" "$old-$platform"
    build_programs "$platform" "$programs" --toolchain "$root/cmake/platforms/$platform.cmake"
    quietly "$in_root" "$old-$platform" "$(archive_of "$platform")/bin/cleat" doctor
    expect "cudaSuccess 42" \
      "$in_root" "$old-$platform" "$(archive_of "$platform")/bin/cleat" run "$programs/hello"
    expect "$exceptions_passed" "$in_root" "$old-$platform" "$programs/exceptions"
    expect "" "$in_root" "$old-$platform" "$programs/wall_clock"
  done
  # A distribution's JVM needs its own glibc.
  CONDA_OVERRIDE_GLIBC=2.17 conda_install old-jdk openjdk=17 ||
    die "a JDK for glibc 2.17 could not be installed from conda-forge."
  run_project "$old.png" 960 "$in_root" "$old-linux-x86_64" "$root/.tools/old-jdk/lib/jvm/bin/java"
  "$JAVA_HOME/bin/java" src/test/demo/CheckPicture.java "$old.png"
}

# Unpacks this Debian's packages for Arm: a JVM, and the programs that the suites start.
install_arm_root() {
  local packages="default-jre-headless binutils coreutils dash findutils grep python3" each
  local apt=$done_folder/apt
  [[ $(cat "$arm_root/.packages" 2> /dev/null) != "$packages" ]] || return 0
  say "Unpacking into $arm_root: $packages"
  rm -rf "$arm_root"
  mkdir -p "$apt"/{lists,archives}/partial "$arm_root"/usr/{bin,lib}
  ln -s usr/bin usr/lib "$arm_root"
  local options=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::Cache=$apt"
    -o "Dir::State::Lists=$apt/lists" -o Dir::State::status=/dev/null -o Debug::NoLocking=1)
  quietly apt-get "${options[@]}" update &&
    quietly apt-get "${options[@]}" install --yes --download-only --no-install-recommends $packages ||
    die "Arm's system comes from Debian's packages for arm64, and apt-get could not fetch them."
  for each in "$apt"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$each" | tar -x -C "$arm_root" --keep-directory-symlink
  done
  echo "$packages" > "$arm_root/.packages"
}

# The picture is small, for the emulators' sake.
draw_small_picture() { run_project "$done_folder/here.png" 120 "$JAVA_HOME/bin/java"; }

stage_arm-java() {
  once unpack_release
  install_arm_root
  once draw_small_picture
  run_project "$done_folder/arm.png" 120 "$in_root" "$arm_root" /usr/lib/jvm/default-java/bin/java
  cmp "$done_folder"/{here,arm}.png
}

# Tests join the release's own build, so its libraries are not compiled again.
stage_arm-native() {
  local build=$platform_builds/linux-aarch64
  once unpack_release
  install_arm_root
  # These run with pages of 64 KiB, and the other stages with those of 4 KiB.
  quietly cmake "$build" -DCLEAT_TESTS=ON \
    "-DCMAKE_CROSSCOMPILING_EMULATOR=$in_root;$arm_root;env;LD_PRELOAD=$build/test/liblarge_pages.so"
  quietly cmake --build "$build" --parallel "$cores"
  CLEAT_DRIVER=sim CLEAT_TEST_EMULATED=1 \
    ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$cores"
}
