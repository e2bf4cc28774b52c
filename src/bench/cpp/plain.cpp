// The plain C++ side of the Java benchmark: the natives of dev.cleat.bench.Native. None of them
// uses its JNI environment or class, so they need no JNI header.
#include <cuda.h>

#include <array>
#include <cstdint>
#include <ctime>

namespace {

template <typename Call>
CUresult repeat(int times, const Call& call) {
  CUresult status = CUDA_SUCCESS;
  for (int i = 0; i < times && status == CUDA_SUCCESS; ++i) status = call();
  return status;
}

/// Three streams, which are ordered by hand. They last as long as the process.
class Streams {
 public:
  Streams() {
    for (CUstream& stream : streams_) check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    check(cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING));
  }

  static Streams& get() {
    static Streams instance;
    return instance;
  }

  CUstream operator[](int index) const { return streams_[index]; }

  /// Keeps the first failure.
  void check(CUresult status) {
    if (status_ == CUDA_SUCCESS) status_ = status;
  }

  void hand_over(int from, int to) {
    check(cuEventRecord(event_, streams_[from]));
    check(cuStreamWaitEvent(streams_[to], event_, 0));
  }

  CUresult finish(int index) {
    check(cuStreamSynchronize(streams_[index]));
    return status_;
  }

 private:
  CUresult status_ = CUDA_SUCCESS;
  std::array<CUstream, 3> streams_{};
  CUevent event_ = nullptr;
};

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

int Java_dev_cleat_bench_Native_takeTurns(void*, void*, CUfunction kernel, CUdeviceptr total,
                                          CUdeviceptr step, int factor, int times) {
  Streams& streams = Streams::get();
  void* parameters[] = {&total, &step, &factor};
  for (int i = 0; i < times; ++i) {
    streams.check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, streams[i % 2], parameters, nullptr));
    streams.hand_over(i % 2, (i + 1) % 2);
  }
  return streams.finish(times % 2);
}

int Java_dev_cleat_bench_Native_pipeline(void*, void*, CUfunction kernel, CUdeviceptr device,
                                         char* host, std::size_t size, int slices) {
  Streams& streams = Streams::get();
  const std::size_t bytes = size / slices;
  const unsigned blocks = bytes / sizeof(unsigned) / 256;
  void* parameters[] = {&device};
  for (int i = 0; i < slices; ++i, device += bytes, host += bytes) {
    streams.check(cuMemcpyHtoDAsync(device, host, bytes, streams[0]));
    streams.hand_over(0, 1);
    streams.check(
        cuLaunchKernel(kernel, blocks, 1, 1, 256, 1, 1, 0, streams[1], parameters, nullptr));
    streams.hand_over(1, 2);
    streams.check(cuMemcpyDtoHAsync(host, device, bytes, streams[2]));
  }
  return streams.finish(2);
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

int Java_dev_cleat_bench_Native_copyRows(void*, void*, CUstream stream, CUdeviceptr device,
                                         void* host, std::size_t row_bytes, std::size_t rows,
                                         std::size_t pitch, bool upload) {
  // Of each side's two addresses, the driver reads the one that its type names.
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = upload ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  copy.dstMemoryType = upload ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  copy.srcHost = copy.dstHost = host;
  copy.srcDevice = copy.dstDevice = device;
  copy.srcPitch = copy.dstPitch = pitch;
  copy.WidthInBytes = row_bytes;
  copy.Height = rows;
  const CUresult status = cuMemcpy2DAsync(&copy, stream);
  return status != CUDA_SUCCESS ? status : cuStreamSynchronize(stream);
}

int Java_dev_cleat_bench_Native_copyVolume(void*, void*, CUarray array, void* host,
                                           std::size_t row_bytes, std::size_t rows,
                                           std::size_t planes, bool upload) {
  CUDA_MEMCPY3D copy{};
  if (upload) {
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = host;
    copy.srcPitch = row_bytes;
    copy.srcHeight = rows;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array;
  } else {
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.srcArray = array;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = host;
    copy.dstPitch = row_bytes;
    copy.dstHeight = rows;
  }
  copy.WidthInBytes = row_bytes;
  copy.Height = rows;
  copy.Depth = planes;
  // An upload from pageable memory may return before its last piece has arrived.
  const CUresult status = cuMemcpy3D(&copy);
  return status != CUDA_SUCCESS ? status : cuStreamSynchronize(CU_STREAM_LEGACY);
}

std::int64_t Java_dev_cleat_bench_Native_cpuNanos(void*, void*) {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}
}
#pragma GCC visibility pop
