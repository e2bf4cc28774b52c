// An ordinary program on the CUDA runtime. bench.py runs it on NVIDIA's library and on the drop-in.
// Usage: runtime SIDE calls|copies|allocations...
#include <cuda_runtime_api.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <source_location>
#include <string_view>
#include <vector>

#include "kernel.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::size_t kMib = std::size_t{1} << 20;
const char* side = "";

void require(bool holds, const char* complaint,
             std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "runtime.cpp:%u: %s\n", static_cast<unsigned>(place.line()), complaint);
  std::exit(1);
}

void check(cudaError_t status, std::source_location place = std::source_location::current()) {
  if (status != cudaSuccess) require(false, cudaGetErrorName(status), place);
}

/// Prints the median time of a call over the batches that fit into `span`, after one to warm up.
template <typename Call>
void measure(const char* figure, int batch, Clock::duration span, const Call& call) {
  std::vector<double> times;
  for (const auto end = Clock::now() + span; times.size() < 4 || Clock::now() < end;) {
    const auto start = Clock::now();
    for (int i = 0; i < batch; ++i) call();
    times.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count() / batch);
    check(cudaDeviceSynchronize());
  }
  std::sort(times.begin() + 1, times.end());
  std::printf("figure\t%s\t%s\t%.1f\n", figure, side, times[(times.size() + 1) / 2]);
}

template <typename T>
T* allocate(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return static_cast<T*>(memory);
}

/// Processors differ in their distance from the GPU, so every run takes the same one.
void stay_on_last_processor() {
  cpu_set_t allowed;
  require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "sched_getaffinity failed");
  for (int cpu = 0; CPU_COUNT(&allowed) > 1; ++cpu) CPU_CLR(cpu, &allowed);
  require(sched_setaffinity(0, sizeof allowed, &allowed) == 0, "sched_setaffinity failed");
}

void measure_launches(cudaStream_t stream) {
  constexpr int kFactor = 1001;
  unsigned values[] = {0, std::random_device()()};
  auto* device = allocate<unsigned>(2);
  check(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());
  unsigned launched = 0;
  measure("launch", 500, 8ms, [&] {
    launch_add(stream, device, device + 1, kFactor);
    ++launched;
  });
  check(cudaGetLastError());
  check(cudaMemcpy(values, device, sizeof values, cudaMemcpyDeviceToHost));
  require(values[0] == launched * values[1] * kFactor, "not every kernel ran exactly once");
  check(cudaFree(device));
}

void measure_calls() {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  measure_launches(stream);
  const auto quick = [](const char* figure, const auto& call) { measure(figure, 100, 1ms, call); };
  int device = -1;
  quick("cudaGetDevice", [&] { check(cudaGetDevice(&device)); });
  require(device == 0, "the device is not the first");
  quick("cudaEventRecord", [&] { check(cudaEventRecord(event, stream)); });
  quick("cudaEventQuery", [&] { check(cudaEventQuery(event)); });
  quick("cudaStreamWaitEvent", [&] { check(cudaStreamWaitEvent(stream, event)); });
  quick("cudaStreamQuery", [&] { check(cudaStreamQuery(stream)); });
  quick("cudaStreamSynchronize", [&] { check(cudaStreamSynchronize(stream)); });
  quick("event_pair", [] {
    cudaEvent_t made = nullptr;
    check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming));
    check(cudaEventDestroy(made));
  });
  quick("stream_pair", [] {
    cudaStream_t made = nullptr;
    check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    check(cudaStreamDestroy(made));
  });
  check(cudaEventDestroy(event));
  check(cudaStreamDestroy(stream));
}

void measure_copies() {
  constexpr std::size_t kBytes = 256 * kMib;
  std::vector<std::uint64_t> source(kBytes / sizeof(std::uint64_t));
  std::vector<std::uint64_t> target(source.size());
  std::generate(source.begin(), source.end(), std::mt19937_64(std::random_device()()));
  auto* device = allocate<std::uint64_t>(source.size());
  measure("cudaMemcpy.up", 1, 200ms, [&] {
    check(cudaMemcpy(device, source.data(), kBytes, cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  });
  measure("cudaMemcpy.down", 1, 200ms,
          [&] { check(cudaMemcpy(target.data(), device, kBytes, cudaMemcpyDeviceToHost)); });
  require(source == target, "the copy came back wrong");
  check(cudaFree(device));
}

void measure_allocations() {
  measure("cudaMalloc", 20, 50ms, [] { check(cudaFree(allocate<char>(kMib))); });
  measure("cudaMallocHost", 10, 50ms, [] {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, kMib));
    *static_cast<volatile char*>(memory) = 1;
    check(cudaFreeHost(memory));
  });
}

}  // namespace

int main(int count, char** arguments) {
  require(count > 2, "usage: runtime SIDE calls|copies|allocations...");
  side = arguments[1];
  for (const std::string_view part : std::vector(arguments + 2, arguments + count)) {
    if (part == "calls") {
      stay_on_last_processor();
      for (int round = 0; round < 8; ++round) measure_calls();
    } else if (part == "copies") {
      measure_copies();
    } else {
      require(part == "allocations", "the parts are calls, copies and allocations");
      measure_allocations();
    }
  }
}
