#pragma once

#include <new>

#include "capi/java.h"
#include "jni/support.hpp"
#include "util/short_list.hpp"

/// Java gives a launch as an array of words. This many hold the grid, the block, the shared bytes,
/// the flags and the number of values. Then come CLEAT_VALUE_WORDS for each cleat_value, and
/// CLEAT_TEXTURE_WORDS for the cleat_texture of each that is a texture, laid out as those structs
/// are.
enum { CLEAT_LAUNCH_HEADER = 9, CLEAT_VALUE_WORDS = 7, CLEAT_TEXTURE_WORDS = 10 };

/// The words of all but the longest launches are copied to the stack. A generated call would put
/// them on the heap, and enter the JVM twice.
inline int64_t cleat_jni_launch(CLEAT_JNI_ENV int64_t stream, int64_t module, int64_t kernel,
                                jobject words, int32_t count) noexcept {
  static_assert(sizeof(cleat_value) == CLEAT_VALUE_WORDS * sizeof(jlong));
  static_assert(sizeof(cleat_texture) == CLEAT_TEXTURE_WORDS * sizeof(jlong));
  try {
    cleat::util::Scratch<jlong, 256> copy(count);
    env->GetLongArrayRegion(static_cast<jlongArray>(words), 0, count, copy.data());
    const auto word = [&](int index) { return static_cast<uint32_t>(copy.data()[index]); };
    auto* values = reinterpret_cast<cleat_value*>(copy.data() + CLEAT_LAUNCH_HEADER);
    auto* texture = reinterpret_cast<jlong*>(values + word(8));
    for (cleat_value* value = values; texture < copy.data() + count; ++value) {
      if (value->kind != CLEAT_VALUE_TEXTURE) continue;
      value->bits = reinterpret_cast<uintptr_t>(texture);
      texture += CLEAT_TEXTURE_WORDS;
    }
    const cleat_launch launch{.module = module,
                              .kernel = kernel,
                              .grid = {word(0), word(1), word(2)},
                              .block = {word(3), word(4), word(5)},
                              .shared_bytes = word(6),
                              .value_count = word(8),
                              .values = values,
                              .flags = word(7)};
    return cleat_stream_launch(stream, &launch);
  } catch (const std::bad_alloc&) {
    return env->ThrowNew(env->FindClass("java/lang/OutOfMemoryError"), "No host memory.");
  }
}
