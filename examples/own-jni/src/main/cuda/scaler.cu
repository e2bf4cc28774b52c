// The native half of Scaler: C++ that keeps Java's stream and buffers, and launches a kernel on
// them.
#include <cleat/jni.hpp>
#include <numeric>
#include <vector>

namespace {

__global__ void multiply(int* values, std::size_t count, int factor) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) values[i] *= factor;
}

struct Scaler {
  cleat::Stream stream;
  cleat::DeviceBuffer values;
  cleat::PinnedBuffer result;

  jlong scale_and_sum(int factor) const {
    const std::size_t count = values.size() / sizeof(int);
    {
      const cleat::Borrow raw = stream.borrow(values);
      multiply<<<count / 256 + 1, 256, 0, raw.stream()>>>(raw.address<int>(values), count, factor);
      if (const cudaError_t status = cudaGetLastError()) {
        throw std::runtime_error(cudaGetErrorString(status));
      }
    }
    stream.copy(values, result);
    std::vector<int> numbers(count);
    result.get(0, std::as_writable_bytes(std::span(numbers)));
    return std::accumulate(numbers.begin(), numbers.end(), jlong{0});
  }
};

/// No C++ exception may reach the JVM.
template <typename Body>
jlong for_java(JNIEnv* java, Body body) {
  try {
    return body();
  } catch (const std::invalid_argument& error) {
    return java->ThrowNew(java->FindClass("java/lang/IllegalArgumentException"), error.what());
  } catch (const std::exception& error) {
    return java->ThrowNew(java->FindClass("java/lang/IllegalStateException"), error.what());
  }
}

}  // namespace

extern "C" {

JNIEXPORT jlong Java_dev_cleat_examples_jni_Scaler_create(JNIEnv* java, jclass, jobject stream,
                                                          jobject values, jobject result) {
  return for_java(java, [&] {
    return reinterpret_cast<jlong>(new Scaler{cleat::jni::share_stream(java, stream),
                                              cleat::jni::share_device_buffer(java, values),
                                              cleat::jni::share_pinned_buffer(java, result)});
  });
}

JNIEXPORT jlong Java_dev_cleat_examples_jni_Scaler_run(JNIEnv* java, jclass, jlong scaler,
                                                       jint factor) {
  return for_java(java, [&] { return reinterpret_cast<Scaler*>(scaler)->scale_and_sum(factor); });
}

JNIEXPORT void Java_dev_cleat_examples_jni_Scaler_destroy(JNIEnv*, jclass, jlong scaler) {
  delete reinterpret_cast<Scaler*>(scaler);
}
}
