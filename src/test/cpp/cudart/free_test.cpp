#include <atomic>
#include <mutex>
#include <thread>

#include "support.hpp"

namespace dropin {
namespace {

using Frees = WithStream;

void take_lock(void* mutex) { const std::lock_guard lock(*static_cast<std::mutex*>(mutex)); }

/// Keeps a callback pending, by holding the lock that it needs.
class BlockedCallback {
 public:
  explicit BlockedCallback(cudaStream_t stream) : stream_(stream) {
    EXPECT_OK(cudaLaunchHostFunc(stream, take_lock, &mutex_));
  }
  ~BlockedCallback() {
    lock_.unlock();
    EXPECT_OK(cudaStreamSynchronize(stream_));
  }

 private:
  cudaStream_t stream_;
  std::mutex mutex_;
  std::unique_lock<std::mutex> lock_{mutex_};
};

TEST_F(Frees, AnOrdinaryFreeReachesTheDriverAtOnce) {
  int* block = device_ints(100);
  ASSERT_OK(cudaFree(block));
  EXPECT_FALSE(driver_holds(block));
  EXPECT_EQ(cudaFree(block), cudaErrorInvalidValue);
}

TEST_F(Frees, AFreeUnderTheLockThatACallbackNeedsReturnsAndHappensLater) {
  void* pinned = pinned_bytes(4 << 20);
  int* block = device_ints(1 << 20);
  {
    const BlockedCallback blocked(stream);
    EXPECT_OK(cudaFreeHost(pinned));
    EXPECT_OK(cudaFree(block));
    EXPECT_TRUE(driver_holds(pinned) && driver_holds(block));
  }
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_FALSE(driver_holds(pinned) || driver_holds(block));
}

TEST_F(Frees, ADeferredFreeStillRefusesRepeatsAndWrongPointers) {
  void* pinned = pinned_bytes(100);
  int* block = device_ints(100);
  int on_stack = 0;
  const BlockedCallback blocked(stream);
  EXPECT_EQ(cudaFree(&on_stack), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(block + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(pinned), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(block), cudaErrorInvalidValue);
  EXPECT_OK(cudaFree(block));
  EXPECT_OK(cudaFreeHost(pinned));
  EXPECT_EQ(cudaFree(block), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeAsync(block, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(pinned), cudaErrorInvalidValue);
}

TEST_F(Frees, ABlockFromTheDriverApiIsDeferredToo) {
  CUdeviceptr address = 0;
  ASSERT_EQ(DRIVER(cuMemAlloc)(&address, 1000), CUDA_SUCCESS);
  void* block = reinterpret_cast<void*>(address);
  {
    const BlockedCallback blocked(stream);
    EXPECT_OK(cudaFree(block));
    EXPECT_EQ(cudaFree(block), cudaErrorInvalidValue);
  }
  ASSERT_OK(cudaFree(device_ints(1)));
  EXPECT_FALSE(driver_holds(block));
}

TEST_F(Frees, ArraysAreDeferredToo) {
  if (simulated()) GTEST_SKIP() << "The simulator has no arrays.";
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  ASSERT_OK(cudaMallocArray(&array, &format, 64, 64));
  ASSERT_OK(cudaMallocMipmappedArray(&mipmap, &format, {64, 64, 0}, 3));
  const BlockedCallback blocked(stream);
  EXPECT_OK(cudaFreeArray(array));
  EXPECT_OK(cudaFreeMipmappedArray(mipmap));
  EXPECT_EQ(cudaFreeArray(array), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaFreeMipmappedArray(mipmap), cudaErrorInvalidResourceHandle);
}

struct FreeInCallback {
  void* block = device_ints(1000);
  cudaError_t first = cudaErrorUnknown;
  cudaError_t second = cudaErrorUnknown;

  static void run(void* self) {
    auto& job = *static_cast<FreeInCallback*>(self);
    job.first = cudaFree(job.block);
    job.second = cudaFree(job.block);
  }
  void check() const {
    ASSERT_OK(cudaDeviceSynchronize());
    EXPECT_OK(first);
    EXPECT_EQ(second, cudaErrorInvalidValue);
    EXPECT_FALSE(driver_holds(block));
  }
};

TEST_F(Frees, EveryKindOfCallbackMayFree) {
  FreeInCallback host_function;
  ASSERT_OK(cudaLaunchHostFunc(stream, FreeInCallback::run, &host_function));
  host_function.check();

  FreeInCallback old_style;
  const auto run = [](cudaStream_t, cudaError_t, void* job) { FreeInCallback::run(job); };
  ASSERT_OK(cudaStreamAddCallback(stream, run, &old_style, 0));
  old_style.check();

  FreeInCallback foreign;
  ASSERT_EQ(DRIVER(cuLaunchHostFunc)(stream, FreeInCallback::run, &foreign), CUDA_SUCCESS);
  foreign.check();
}

TEST_F(Frees, ACallbackCannotQueueAFreeOfAnAddressThatIsAlreadyFree) {
  FreeInCallback late;
  ASSERT_OK(cudaFree(late.block));
  ASSERT_OK(cudaLaunchHostFunc(stream, FreeInCallback::run, &late));
  ASSERT_OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(late.first, cudaErrorNotPermitted);
}

TEST_F(Frees, ADeferredFreeSparesABlockThatHasTakenItsAddress) {
  int* block = device_ints(1000);
  {
    const BlockedCallback blocked(stream);
    ASSERT_OK(cudaFree(block));
  }
  CUdeviceptr address = 0;
  ASSERT_EQ(DRIVER(cuMemFree)(reinterpret_cast<CUdeviceptr>(block)), CUDA_SUCCESS);
  ASSERT_EQ(DRIVER(cuMemAlloc)(&address, 4000), CUDA_SUCCESS);
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_OK(cudaFree(reinterpret_cast<void*>(address)));
}

TEST_F(Frees, AFreeUnderALockNeverRacesIntoACallbackThatNeedsIt) {
  std::mutex mutex;
  std::atomic<bool> done{false};
  std::thread queueing([&] {
    while (!done) {
      EXPECT_OK(cudaLaunchHostFunc(stream, take_lock, &mutex));
      EXPECT_OK(cudaStreamSynchronize(stream));
    }
  });
  for (int i = 0; i < 500; ++i) {
    int* block = device_ints(10);
    const std::lock_guard lock(mutex);
    EXPECT_OK(cudaFree(block));
  }
  done = true;
  queueing.join();
}

TEST_F(Frees, ACaptureEndedThroughTheDriverStopsDeferringWhenItsStreamGoes) {
  cudaStream_t other = nullptr;
  CUgraph graph = nullptr;
  ASSERT_OK(cudaStreamCreate(&other));
  ASSERT_OK(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
  ASSERT_EQ(DRIVER(cuStreamEndCapture)(other, &graph), CUDA_SUCCESS);
  ASSERT_OK(cudaGraphDestroy(graph));
  ASSERT_OK(cudaStreamDestroy(other));
  int* block = device_ints(10);
  ASSERT_OK(cudaFree(block));
  EXPECT_FALSE(driver_holds(block));
}

TEST_F(Frees, AGraphsHostNodeCountsAsAPendingCallback) {
  std::mutex mutex;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  int* block = device_ints(1000);
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_OK(cudaLaunchHostFunc(stream, take_lock, &mutex));
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  ASSERT_OK(cudaGraphInstantiate(&instance, graph));
  {
    const std::lock_guard lock(mutex);
    ASSERT_OK(cudaGraphLaunch(instance, stream));
    EXPECT_OK(cudaFree(block));
  }
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_FALSE(driver_holds(block));
  EXPECT_OK(cudaGraphExecDestroy(instance));
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST_F(Frees, FreesOnAnyThreadLeaveACaptureWhole) {
  int* used = device_ints(32);
  int* here = device_ints(1 << 20);
  void* elsewhere = pinned_bytes(1 << 20);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  fill(used, 32, 6, stream);
  EXPECT_OK(cudaFree(here));
  std::thread([&] { EXPECT_OK(cudaFreeHost(elsewhere)); }).join();
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  ASSERT_OK(cudaGraphInstantiate(&instance, graph));
  ASSERT_OK(cudaGraphLaunch(instance, stream));
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_THAT(download(used, 32), testing::Each(6));
  EXPECT_FALSE(driver_holds(here) || driver_holds(elsewhere));
  EXPECT_OK(cudaGraphExecDestroy(instance));
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_OK(cudaFree(used));
}

TEST_F(Frees, AFreeLeavesAnotherLibrarysCaptureWhole) {
  int* block = device_ints(1 << 20);
  CUgraph graph = nullptr;
  ASSERT_EQ(DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
  EXPECT_OK(cudaFree(block));
  ASSERT_EQ(DRIVER(cuStreamEndCapture)(stream, &graph), CUDA_SUCCESS);
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST_F(Frees, AnAllocationCarriesOutDeferredFreesBeforeItFails) {
  size_t available = 0;
  size_t total = 0;
  ASSERT_OK(cudaMemGetInfo(&available, &total));
  const size_t over_half = total / 100 * 51;
  if (available < over_half + total / 5) GTEST_SKIP() << "Other processes hold too much memory.";
  int* first = device_ints(over_half / sizeof(int));
  {
    const BlockedCallback blocked(stream);
    ASSERT_OK(cudaFree(first));
  }
  EXPECT_OK(cudaFree(device_ints(over_half / sizeof(int))));
}

TEST_F(Frees, DeferredPinnedMemoryIsBounded) {
  void* large = pinned_bytes((size_t{1} << 30) + 1);
  void* small = pinned_bytes(1);
  {
    const BlockedCallback blocked(stream);
    ASSERT_OK(cudaFreeHost(large));
  }
  void* next = pinned_bytes(1);
  EXPECT_FALSE(driver_holds(static_cast<char*>(large) + (512 << 20)));
  EXPECT_OK(cudaFreeHost(next));
  EXPECT_OK(cudaFreeHost(small));
}

TEST_F(Frees, ADeferredFreeDoesNotOutliveAnotherLibrarysReset) {
  int* old_block = device_ints(1000);
  {
    const BlockedCallback blocked(stream);
    ASSERT_OK(cudaFree(old_block));
  }
  ASSERT_EQ(DRIVER(cuDevicePrimaryCtxReset)(0), CUDA_SUCCESS);
  SetUp();
  CUdeviceptr address = 0;
  ASSERT_EQ(DRIVER(cuMemAlloc)(&address, 4000), CUDA_SUCCESS);
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_OK(cudaFree(reinterpret_cast<void*>(address)));
}

class TwoDevices : public WithStream {
  void SetUp() override {
    WithStream::SetUp();
    if (cudaSetDevice(1) != cudaSuccess) GTEST_SKIP() << "There is only one device.";
  }
};

TEST_F(TwoDevices, OneDevicesResourcesAreCopiedAndReleasedFromTheOther) {
  int* far = device_ints(16);
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  fill(far, 16, 8);
  ASSERT_OK(cudaDeviceSynchronize());
  ASSERT_OK(cudaSetDevice(0));
  int* near = device_ints(16);
  ASSERT_OK(cudaMemcpyPeer(near, 0, far, 1, 16 * sizeof(int)));
  EXPECT_THAT(download(near, 16), testing::Each(8));
  EXPECT_OK(cudaEventDestroy(event));
  EXPECT_EQ(cudaEventDestroy(event), cudaErrorInvalidResourceHandle);
  EXPECT_OK(cudaFree(far));
  EXPECT_OK(cudaFree(near));
  EXPECT_FALSE(driver_holds(far));
}

TEST_F(TwoDevices, AFreeIsDeferredByTheOthersCallbackAndForgottenAtAReset) {
  int* far = device_ints(1000);
  ASSERT_OK(cudaSetDevice(0));
  {
    const BlockedCallback blocked(stream);
    ASSERT_OK(cudaFree(far));
    EXPECT_TRUE(driver_holds(far));
  }
  ASSERT_EQ(DRIVER(cuDevicePrimaryCtxReset)(1), CUDA_SUCCESS);
  CUdeviceptr address = 0;
  ASSERT_EQ(DRIVER(cuMemAlloc)(&address, 4000), CUDA_SUCCESS);
  EXPECT_OK(cudaFree(reinterpret_cast<void*>(address)));
}

TEST_F(TwoDevices, AFailingAllocationReclaimsFromTheOtherToo) {
  void* pinned = pinned_bytes(1000);
  {
    const BlockedCallback blocked(stream);
    ASSERT_OK(cudaFreeHost(pinned));
  }
  ASSERT_OK(cudaSetDevice(0));
  void* huge = nullptr;
  EXPECT_EQ(cudaMalloc(&huge, size_t{1} << 42), cudaErrorMemoryAllocation);
  EXPECT_FALSE(driver_holds(pinned));
}

class Cache : public WithStream {
 protected:
  void SetUp() override {
    WithStream::SetUp();
    if (std::getenv("CLEAT_CUDART_CACHE") == nullptr) GTEST_SKIP() << "Run as cudart_cache_test.";
  }
};

TEST_F(Cache, AFreedBlockServesARequestOfItsKindAndAboutItsSize) {
  int* block = device_ints(1000);
  void* pinned = pinned_bytes(4000);
  ASSERT_OK(cudaFree(block));
  ASSERT_OK(cudaFreeHost(pinned));
  EXPECT_TRUE(driver_holds(block) && driver_holds(pinned));
  EXPECT_EQ(cudaFree(block), cudaErrorInvalidValue);
  void* combined = nullptr;
  ASSERT_OK(cudaHostAlloc(&combined, 4000, cudaHostAllocWriteCombined));
  EXPECT_NE(combined, pinned);
  EXPECT_NE(device_ints(1001), block);
  EXPECT_NE(device_ints(500), block);
  EXPECT_EQ(device_ints(990), block);
  EXPECT_EQ(pinned_bytes(4000), pinned);
}

TEST_F(Cache, AFreeStillWaitsForTheDevice) {
  int* block = device_ints(1 << 18);
  fill(block, 1 << 18, 1, stream);
  ASSERT_OK(cudaFree(block));
  EXPECT_OK(cudaStreamQuery(stream));
}

TEST_F(Cache, TheOldestBlocksLeaveAtTheLimit) {
  const std::vector<int*> blocks{device_ints(3 << 18), device_ints(3 << 18), device_ints(3 << 18),
                                 device_ints(9 << 18)};
  for (int* block : blocks) ASSERT_OK(cudaFree(block));
  EXPECT_FALSE(driver_holds(blocks[0]) || driver_holds(blocks[3]));
  EXPECT_TRUE(driver_holds(blocks[1]) && driver_holds(blocks[2]));
}

TEST_F(Cache, AFailingAllocationEmptiesIt) {
  int* block = device_ints(1000);
  ASSERT_OK(cudaFree(block));
  void* huge = nullptr;
  EXPECT_EQ(cudaMalloc(&huge, size_t{1} << 42), cudaErrorMemoryAllocation);
  EXPECT_FALSE(driver_holds(block));
}

TEST_F(Cache, ItNeverKeepsAnotherLibrarysBlock) {
  ASSERT_EQ(DRIVER(cuMemFree)(reinterpret_cast<CUdeviceptr>(device_ints(100))), CUDA_SUCCESS);
  CUdeviceptr address = 0;
  ASSERT_EQ(DRIVER(cuMemAlloc)(&address, 8), CUDA_SUCCESS);
  ASSERT_OK(cudaFree(reinterpret_cast<void*>(address)));
  EXPECT_FALSE(driver_holds(reinterpret_cast<void*>(address)));
}

TEST_F(Cache, ItNeverKeepsABlockThatWasOfferedToAnotherProcess) {
  int* block = device_ints(1000);
  cudaIpcMemHandle_t handle{};
  EXPECT_EQ(cudaIpcGetMemHandle(&handle, block), simulated() ? cudaErrorNotSupported : cudaSuccess);
  ASSERT_OK(cudaFree(block));
  EXPECT_FALSE(driver_holds(block));
}

TEST_F(Cache, AResetEmptiesIt) {
  ASSERT_OK(cudaFree(device_ints(1000)));
  ASSERT_EQ(DRIVER(cuDevicePrimaryCtxReset)(0), CUDA_SUCCESS);
  SetUp();
  EXPECT_TRUE(driver_holds(device_ints(1000)));
}

}  // namespace
}  // namespace dropin
