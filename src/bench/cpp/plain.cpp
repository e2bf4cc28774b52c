// The plain C++ side of the Java benchmark: the natives of dev.cleat.bench.Native. None of them
// uses its JNI environment or class, so they need no JNI header.
#include <cuda.h>

#include <cstdint>
#include <ctime>

namespace {

template <typename Call>
CUresult repeat(int times, const Call& call) {
  CUresult status = CUDA_SUCCESS;
  for (int i = 0; i < times && status == CUDA_SUCCESS; ++i) status = call();
  return status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int Java_dev_cleat_bench_Native_allocateAndFree(void*, void*, CUstream stream, std::size_t size,
                                                int times) {
  return repeat(times, [&] {
    CUdeviceptr address = 0;
    const CUresult status = cuMemAllocAsync(&address, size, stream);
    return status != CUDA_SUCCESS ? status : cuMemFreeAsync(address, stream);
  });
}

int Java_dev_cleat_bench_Native_launch(void*, void*, CUstream stream, CUfunction kernel,
                                       CUdeviceptr total, CUdeviceptr step, int factor, int times) {
  void* parameters[] = {&total, &step, &factor};
  return repeat(times, [&] {
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr);
  });
}

int Java_dev_cleat_bench_Native_replay(void*, void*, CUstream stream, CUgraphExec graph,
                                       int times) {
  return repeat(times, [&] { return cuGraphLaunch(graph, stream); });
}

int Java_dev_cleat_bench_Native_copy(void*, void*, CUstream stream, CUdeviceptr device, void* host,
                                     std::size_t size, bool upload) {
  const CUresult status = upload ? cuMemcpyHtoDAsync(device, host, size, stream)
                                 : cuMemcpyDtoHAsync(host, device, size, stream);
  return status != CUDA_SUCCESS ? status : cuStreamSynchronize(stream);
}

std::int64_t Java_dev_cleat_bench_Native_cpuNanos(void*, void*) {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}
}
#pragma GCC visibility pop
