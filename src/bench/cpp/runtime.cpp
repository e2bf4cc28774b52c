// An ordinary program on the CUDA runtime. bench.py runs it on NVIDIA's library and on the drop-in.
// Usage: runtime SIDE copies|allocations...
#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string_view>
#include <vector>

#include "checks.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::size_t kMib = std::size_t{1} << 20;
const char* side = "";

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
  require(count > 2, "usage: runtime SIDE copies|allocations...");
  side = arguments[1];
  for (const std::string_view part : std::vector(arguments + 2, arguments + count)) {
    if (part == "copies") {
      measure_copies();
    } else {
      require(part == "allocations", "the parts are copies and allocations");
      measure_allocations();
    }
  }
}
