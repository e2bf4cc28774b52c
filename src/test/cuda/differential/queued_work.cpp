// Calls for which the drop-in has a path of its own, made while earlier work is still queued, and
// on both sides of whatever chooses that path.
#include <unistd.h>

#include <thread>

#include "fixtures.hpp"

namespace {

constexpr std::size_t kStagedSize = std::size_t{8} << 20;

/// A host function that takes its time, and then fills host memory.
struct LateFill {
  char* bytes;
  std::size_t size;
  char value;

  static void run(void* self) {
    usleep(30'000);
    const auto& fill = *static_cast<LateFill*>(self);
    std::memset(fill.bytes, fill.value, fill.size);
  }
};

bool is_all(const char* bytes, std::size_t size, char value) {
  return bytes[0] == value && std::memcmp(bytes, bytes + 1, size - 1) == 0;
}

/// Queues a slow kernel that sets a flag in pinned memory.
class LateStore {
 public:
  explicit LateStore(cudaStream_t stream) : stream_(stream) { queue(); }

  void queue() {
    *flag_ = 0;
    void* arguments[] = {&flag_};
    cudaLaunchKernel(kLateStore, 1, 1, arguments, 0, stream_);
  }
  bool has_run() const { return __atomic_load_n(flag_, __ATOMIC_ACQUIRE) == 1; }

 private:
  cudaStream_t stream_;
  int* flag_ = reinterpret_cast<int*>(pinned_bytes(4));
};

void* managed_bytes(std::size_t size) {
  void* memory = nullptr;
  cudaMallocManaged(&memory, size, cudaMemAttachGlobal);
  return memory;
}

void* driver_bytes(std::size_t size) {
  void* memory = nullptr;
  call_driver("cuMemAlloc", &memory, size);
  return memory;
}

struct FreeCase {
  const char* name;
  void* (*allocate)();
  cudaError_t (*release)(void*);
};

// The cache of the suite takes 1 MiB, and not 9.
const FreeCase kFreeCases[] = {
    {"1 MiB", [] { return static_cast<void*>(device_bytes(1 << 20)); }, cudaFree},
    {"9 MiB", [] { return static_cast<void*>(device_bytes(9 << 20)); }, cudaFree},
    {"pinned", [] { return static_cast<void*>(pinned_bytes(4096)); }, cudaFreeHost},
    {"managed", [] { return managed_bytes(4096); }, cudaFree},
    {"the driver's", [] { return driver_bytes(4096); }, cudaFree},
};

}  // namespace

CASE(large_copies_behind_work, kSimulated) {
  constexpr std::size_t kLargest = 3 * kStagedSize + 1;
  char* source = host_bytes(kLargest);
  char* target = host_bytes(kLargest);
  char* device = device_bytes(kLargest);
  cudaStream_t ordered = ordered_stream();
  cudaStream_t own = new_stream(cudaStreamNonBlocking);
  char value = 0;
  for (const std::size_t size : {kStagedSize - 1, kStagedSize, kLargest}) {
    for (const cudaMemcpyKind kind : {kToDevice, kInferred}) {
      NOTE("%zu bytes, kind %d", size, kind);
      LateFill fill{source, size, ++value};
      OK(cudaLaunchHostFunc, ordered, LateFill::run, &fill);
      OK(cudaMemcpy, device, source, size, kind);
      OK(cudaMemcpy, target, device, size, kToHost);
      EXPECT(is_all(target, size, value));

      // NVIDIA's runtime reads the first 2 MiB before it waits, so a producer must leave them
      // alone.
      fill = {source + size / 2, size - size / 2, ++value};
      OK(cudaLaunchHostFunc, own, LateFill::run, &fill);
      OK(cudaMemcpyAsync, device, source, size, kind, own);
      // The source has been read, and the download overwrites what earlier work writes.
      std::memset(source, 0, size);
      LateFill overwritten{target, size, 0};
      OK(cudaLaunchHostFunc, own, LateFill::run, &overwritten);
      OK(cudaMemcpyAsync, target, device, size, kind == kInferred ? kind : kToHost, own);
      EXPECT(is_all(target + size / 2, size - size / 2, value));
    }
  }
}

CASE(frees_behind_work, kSimulated | kFrees) {
  cudaStream_t theirs = new_stream(cudaStreamNonBlocking);
  LateStore store(new_stream(cudaStreamNonBlocking));
  for (const FreeCase& each : kFreeCases) {
    NOTE("%s", each.name);
    void* block = each.allocate();
    store.queue();
    EXPECT(each.release(block) == cudaSuccess && store.has_run());

    char filled = 0;
    LateFill fill{&filled, 1, 1};
    block = each.allocate();
    OK(cudaLaunchHostFunc, theirs, LateFill::run, &fill);
    store.queue();
    EXPECT(each.release(block) == cudaSuccess && store.has_run() && filled == 1);
    OK(cudaDeviceSynchronize);
  }
}

CASE(frees_that_do_not_wait, kSimulated | kFrees) {
  cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  char* block = device_bytes(4096);
  void* pooled = nullptr;
  OK(cudaMallocAsync, &pooled, 4096, stream);
  OK(cudaStreamSynchronize, stream);
  const Stall stall(stream);
  OK(cudaFree, nullptr);
  OK(cudaFree, pooled);
  TRY(cudaFreeHost, block);
  EXPECT(cudaStreamQuery(stream) == cudaErrorNotReady);
}

CASE(frees_beside_captures, kSimulated | kFrees) {
  cudaStream_t capturing = new_stream(cudaStreamNonBlocking);
  LateStore store(new_stream(cudaStreamNonBlocking));
  const struct {
    cudaStreamCaptureMode capture;
    cudaStreamCaptureMode thread;
    bool same_thread;
  } harmless[] = {{cudaStreamCaptureModeRelaxed, cudaStreamCaptureModeGlobal, true},
                  {cudaStreamCaptureModeRelaxed, cudaStreamCaptureModeGlobal, false},
                  {cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeGlobal, false},
                  {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, false},
                  {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed, true}};
  for (const auto& modes : harmless) {
    NOTE("capture %d, thread %d, same %d", modes.capture, modes.thread, modes.same_thread);
    void* block = device_bytes(1 << 20);
    const auto free_it = [&] {
      cudaStreamCaptureMode mode = modes.thread;
      OK(cudaThreadExchangeStreamCaptureMode, &mode);
      OK(cudaFree, block);
      EXPECT(store.has_run());
      OK(cudaThreadExchangeStreamCaptureMode, &mode);
    };
    cudaGraph_t graph = nullptr;
    store.queue();
    OK(cudaStreamBeginCapture, capturing, modes.capture);
    modes.same_thread ? free_it() : std::thread(free_it).join();
    OK(cudaStreamEndCapture, capturing, &graph);
  }

  void* block = device_bytes(1 << 20);
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture, capturing, cudaStreamCaptureModeGlobal);
  SHOW(call_driver("cuStreamEndCapture", capturing, &graph));
  store.queue();
  OK(cudaFree, block);
  EXPECT(store.has_run());
}

CASE(pool_memory_in_a_callback, kSimulated | kFrees) {
  static void* pooled;
  static cudaError_t pooled_freed_in_callback = cudaErrorUnknown;
  cudaStream_t stream = new_stream();
  OK(cudaMallocAsync, &pooled, 4096, stream);
  const cudaHostFn_t free_it = [](void*) { pooled_freed_in_callback = cudaFree(pooled); };
  OK(cudaLaunchHostFunc, stream, free_it, nullptr);
  OK(cudaStreamSynchronize, stream);
  EXPECT(pooled_freed_in_callback == cudaErrorNotPermitted);
  OK(cudaFreeAsync, pooled, stream);
}

CASE(array_frees_behind_work, kSimulated) {
  cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  cudaArray_t array = new_array(kFloat1, {64, 64, 0});
  char filled = 0;
  LateFill fill{&filled, 1, 1};
  OK(cudaLaunchHostFunc, stream, LateFill::run, &fill);
  OK(cudaFreeArray, array);
  SHOW(filled == 1);
  OK(cudaDeviceSynchronize);
}
