// Sorts, scans and reduces with Thrust and CUB, checks each against the host, and prints digests.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <random>
#include <vector>

#include "require.hpp"

namespace {

using Numbers = std::vector<unsigned>;
using OnDevice = thrust::device_vector<unsigned>;

void report(const char* name, const OnDevice& result, const Numbers& wanted) {
  Numbers found(wanted.size());
  thrust::copy_n(result.begin(), found.size(), found.begin());
  unsigned long long digest = 0;
  for (const unsigned number : found) digest = digest * 1'000'003 + number;
  std::printf("%s %016llx\n", name, digest);
  REQUIRE_EQUAL(found == wanted, true);
}

/// CUB's algorithms are called twice: for the size of their scratch memory, and then to run.
template <typename Algorithm>
void run_cub(cudaStream_t stream, Algorithm algorithm) {
  void* scratch = nullptr;
  size_t bytes = 0;
  REQUIRE_OK(algorithm(scratch, bytes));
  REQUIRE_OK(cudaMallocAsync(&scratch, bytes, stream));
  REQUIRE_OK(algorithm(scratch, bytes));
  REQUIRE_OK(cudaFreeAsync(scratch, stream));
  REQUIRE_OK(cudaStreamSynchronize(stream));
}

}  // namespace

int main() {
  constexpr int kCount = 5'000'011;
  Numbers numbers(kCount);
  std::generate(numbers.begin(), numbers.end(), std::mt19937(1));
  Numbers sorted = numbers;
  std::sort(sorted.begin(), sorted.end());
  Numbers sums(kCount);
  std::inclusive_scan(numbers.begin(), numbers.end(), sums.begin());

  const OnDevice input = numbers;
  OnDevice output = input;
  thrust::sort(output.begin(), output.end());
  report("thrust sort", output, sorted);
  thrust::inclusive_scan(input.begin(), input.end(), output.begin());
  report("thrust scan", output, sums);
  output[0] = thrust::reduce(input.begin(), input.end());
  report("thrust reduce", output, {sums.back()});

  cudaStream_t stream = nullptr;
  REQUIRE_OK(cudaStreamCreate(&stream));
  const unsigned* in = input.data().get();
  unsigned* out = output.data().get();
  run_cub(stream, [&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, kCount, 0, 32, stream);
  });
  report("cub sort", output, sorted);
  run_cub(stream, [&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, kCount, stream);
  });
  report("cub scan", output, sums);
  run_cub(stream, [&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, out, kCount, stream);
  });
  report("cub reduce", output, {sums.back()});
  REQUIRE_OK(cudaStreamDestroy(stream));
}
