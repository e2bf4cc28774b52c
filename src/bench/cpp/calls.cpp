// Ordinary code on the CUDA runtime. turns.cpp binds one copy of it to each library.
#include "calls.hpp"

#include <chrono>
#include <random>

#include "checks.hpp"
#include "kernel.hpp"

namespace {

template <typename Body>
Call timed(const char* figure, int times, Body body) {
  return {figure, [=] {
            const auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < times; ++i) body();
            const auto end = std::chrono::steady_clock::now();
            check(cudaDeviceSynchronize());
            return std::chrono::duration<double, std::nano>(end - start).count() / times;
          }};
}

void make_and_destroy_event() {
  cudaEvent_t made = nullptr;
  check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming));
  check(cudaEventDestroy(made));
}

void make_and_destroy_stream() {
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  check(cudaStreamDestroy(made));
}

}  // namespace

void with_calls(const std::function<void(const Calls&)>& use) {
  constexpr int kFactor = 1001;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  unsigned values[] = {0, std::random_device()()};
  auto* sums = allocate<unsigned>(2);
  check(cudaMemcpy(sums, values, sizeof values, cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());
  unsigned launched = 0;
  int device = -1;

  const auto launch = [&] {
    launch_add(stream, sums, sums + 1, kFactor);
    ++launched;
  };
  use({reinterpret_cast<void*>(&cudaGetDevice),
       {timed("launch", 500, launch),
        timed("cudaGetDevice", 500, [&] { check(cudaGetDevice(&device)); }),
        timed("cudaEventRecord", 500, [&] { check(cudaEventRecord(event, stream)); }),
        timed("cudaEventQuery", 500, [&] { check(cudaEventQuery(event)); }),
        timed("cudaStreamWaitEvent", 500, [&] { check(cudaStreamWaitEvent(stream, event)); }),
        timed("cudaStreamQuery", 500, [&] { check(cudaStreamQuery(stream)); }),
        timed("cudaStreamSynchronize", 500, [&] { check(cudaStreamSynchronize(stream)); }),
        timed("event_pair", 500, make_and_destroy_event),
        timed("stream_pair", 100, make_and_destroy_stream)}});

  require(device == 0, "the device is not the first");
  check(cudaGetLastError());
  check(cudaMemcpy(values, sums, sizeof values, cudaMemcpyDeviceToHost));
  require(values[0] == launched * values[1] * kFactor, "not every kernel ran exactly once");
  check(cudaFree(sums));
  check(cudaEventDestroy(event));
  check(cudaStreamDestroy(stream));
}
