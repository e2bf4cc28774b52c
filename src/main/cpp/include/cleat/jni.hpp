#pragma once

#include <jni.h>

#include <array>
#include <stdexcept>
#include <string>

#include "cleat/cleat.hpp"
#include "cleat/shared.hpp"

namespace cleat::detail {

/// Asks a Java object what it names. The caller's reference keeps the Cleaner off it meanwhile.
inline Range range_in(JNIEnv* java, jobject object, const char* method, const char* type) {
  jmethodID ask = nullptr;
  if (object != nullptr) {
    // The object's own class, since each plugin may have a copy of Cleat's.
    jclass own = java->GetObjectClass(object);
    ask = java->GetMethodID(own, method, "()[J");
    if (ask == nullptr) java->ExceptionClear();
    java->DeleteLocalRef(own);
  }
  if (ask == nullptr) throw std::invalid_argument(std::string("The object is not a ") + type + ".");
  auto* array = static_cast<jlongArray>(java->CallObjectMethod(object, ask));
  if (java->ExceptionCheck()) throw std::bad_alloc();
  std::array<jlong, 3> words{};
  java->GetLongArrayRegion(array, 0, words.size(), words.data());
  java->DeleteLocalRef(array);
  return {static_cast<Handle>(words[0]), static_cast<std::uint64_t>(words[1]),
          static_cast<std::uint64_t>(words[2])};
}

}  // namespace cleat::detail

/// For your own JNI code. Each function makes a C++ owner of what a Java object names, which then
/// lives until both sides have let go, even if Java closes its context.
///
/// They throw std::invalid_argument for null or another type, and StateError if it is closed. No
/// C++ exception may leave a JNI function, so catch them.
namespace cleat::jni {

inline DeviceBuffer share_device_buffer(JNIEnv* java, jobject buffer) {
  return detail::share_device_buffer(detail::range_in(java, buffer, "jniDevice", "DeviceBuffer"));
}

inline PinnedBuffer share_pinned_buffer(JNIEnv* java, jobject buffer) {
  return detail::share_pinned_buffer(detail::range_in(java, buffer, "jniPinned", "PinnedBuffer"));
}

inline Stream share_stream(JNIEnv* java, jobject stream) {
  return detail::share_stream(detail::range_in(java, stream, "jniStream", "CudaStream"));
}

}  // namespace cleat::jni
