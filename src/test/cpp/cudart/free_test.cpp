#include <thread>

#include "callbacks.hpp"

namespace dropin {
namespace {

using Frees = WithHeldWork;

/// Keeps deferred frees from being carried out in the background, without keeping the device busy.
class OpenCapture {
 public:
  OpenCapture() {
    EXPECT_OK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    EXPECT_OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed));
  }

  void end() const {
    cudaGraph_t graph = nullptr;
    EXPECT_OK(cudaStreamEndCapture(stream_, &graph));
    EXPECT_OK(cudaGraphDestroy(graph));
    EXPECT_OK(cudaStreamDestroy(stream_));
  }

 private:
  cudaStream_t stream_ = nullptr;
};

bool goes_back(const void* block) {
  return eventually([&] { return !driver_holds(block); });
}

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
  EXPECT_TRUE(goes_back(pinned) && goes_back(block));
}

TEST_F(Frees, DeferredMemoryOfEveryKindGoesBackOnceTheDeviceIsIdle) {
  void* pinned = pinned_bytes(100);
  int* block = device_ints(100);
  int* cell = device_ints(1);
  void* managed = nullptr;
  ASSERT_OK(cudaMallocManaged(&managed, 100));
  {
    const SpinningKernel kernel;
    free_in_a_callback(stream, pinned, true);
    free_in_a_callback(stream, block);
    free_in_a_callback(stream, managed);
    // A free that waited for the kernel in the background would hold these up.
    for (int i = 0; i < 200; ++i) {
      fill(cell, 1, i, stream);
      ASSERT_OK(cudaStreamSynchronize(stream));
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_TRUE(kernel.is_running());
    EXPECT_TRUE(driver_holds(pinned) && driver_holds(block) && driver_holds(managed));
  }
  EXPECT_TRUE(goes_back(pinned) && goes_back(block) && goes_back(managed));
  EXPECT_OK(cudaFree(cell));
}

TEST_F(Frees, FreesInTheBackgroundLeaveAnotherLibrarysCaptureWhole) {
  for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    int* block = device_ints(100);
    CUstream theirs = nullptr;
    CUgraph graph = nullptr;
    ASSERT_EQ(DRIVER(cuStreamCreate)(&theirs, flags), CUDA_SUCCESS);
    const OpenCapture not_yet;
    free_in_a_callback(stream, block);
    ASSERT_EQ(DRIVER(cuStreamBeginCapture)(theirs, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
              CUDA_SUCCESS);
    std::thread([&] { not_yet.end(); }).join();
    EXPECT_TRUE(goes_back(block));
    ASSERT_EQ(DRIVER(cuStreamEndCapture)(theirs, &graph), CUDA_SUCCESS);
    EXPECT_OK(cudaGraphDestroy(graph));
    EXPECT_OK(cudaStreamDestroy(theirs));
  }
}

TEST_F(Frees, AStreamThatWasEndedThroughTheDriverApiIsNotQueried) {
  if (!simulated()) GTEST_SKIP() << "Only the simulator counts uses of a stream that has gone.";
  const long long violations = simulator_count("violations");
  for (const auto destroy : {&cuStreamDestroy, DRIVER(cuStreamDestroy)}) {
    cudaStream_t ended = nullptr;
    ASSERT_OK(cudaStreamCreateWithFlags(&ended, cudaStreamNonBlocking));
    ASSERT_EQ(destroy(ended), CUDA_SUCCESS);
    int* block = device_ints(100);
    free_in_a_callback(stream, block);
    EXPECT_TRUE(goes_back(block));
  }
  EXPECT_EQ(simulator_count("violations"), violations);
}

TEST_F(Frees, InAContextThatTheProgramMadeTheyGoBackAtItsNextWait) {
  CUcontext own = create_context();
  int* block = device_ints(100);
  free_in_a_callback(nullptr, block);
  EXPECT_FALSE(driver_holds(block));
  EXPECT_EQ(DRIVER(cuCtxDestroy)(own), CUDA_SUCCESS);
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
  EXPECT_TRUE(goes_back(block));
}

TEST_F(Frees, ArraysAreDeferredToo) {
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaArray_t array = nullptr;
  ASSERT_OK(cudaMallocArray(&array, &format, 64, 64));
  const BlockedCallback blocked(stream);
  EXPECT_OK(cudaFreeArray(array));
  EXPECT_EQ(cudaFreeArray(array), cudaErrorInvalidResourceHandle);
}

TEST_F(Frees, MipmapsAreDeferredToo) {
  if (simulated()) GTEST_SKIP() << "The simulator has no mipmaps.";
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaMipmappedArray_t mipmap = nullptr;
  ASSERT_OK(cudaMallocMipmappedArray(&mipmap, &format, {64, 64, 0}, 3));
  const BlockedCallback blocked(stream);
  EXPECT_OK(cudaFreeMipmappedArray(mipmap));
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
    EXPECT_TRUE(goes_back(block));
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

  FreeInCallback theirs;
  ASSERT_EQ(DRIVER(cuLaunchHostFunc)(stream, FreeInCallback::run, &theirs), CUDA_SUCCESS);
  theirs.check();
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
  const OpenCapture not_yet;
  free_in_a_callback(stream, block);
  CUdeviceptr address = 0;
  ASSERT_EQ(DRIVER(cuMemFree)(reinterpret_cast<CUdeviceptr>(block)), CUDA_SUCCESS);
  ASSERT_EQ(DRIVER(cuMemAlloc)(&address, 4000), CUDA_SUCCESS);
  not_yet.end();
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_TRUE(driver_holds(reinterpret_cast<void*>(address)));
  EXPECT_EQ(DRIVER(cuMemFree)(address), CUDA_SUCCESS);
}

TEST_F(Frees, ACallbacksSecondFreeOfABlockSparesTheOneThatHasTakenItsAddress) {
  int* block = device_ints(1000);
  ASSERT_OK(cudaFreeAsync(block, stream));
  ASSERT_OK(cudaDeviceSynchronize());
  CUdeviceptr address = 0;
  ASSERT_EQ(DRIVER(cuMemAlloc)(&address, 4000), CUDA_SUCCESS);
  ASSERT_OK(cudaLaunchHostFunc(stream, [](void* stale) { cudaFree(stale); }, block));
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_TRUE(driver_holds(reinterpret_cast<void*>(address)));
  EXPECT_EQ(DRIVER(cuMemFree)(address), CUDA_SUCCESS);
}

TEST_F(Frees, ACaptureThatWasEndedThroughTheDriverDefersNothing) {
  CUgraph graph = nullptr;
  int* block = device_ints(10);
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_EQ(DRIVER(cuStreamEndCapture)(stream, &graph), CUDA_SUCCESS);
  ASSERT_OK(cudaFree(block));
  EXPECT_FALSE(driver_holds(block));
  ASSERT_OK(cudaGraphDestroy(graph));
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
  EXPECT_TRUE(goes_back(here) && goes_back(elsewhere));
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
  const OpenCapture not_yet;
  free_in_a_callback(stream, first);
  EXPECT_OK(cudaFree(device_ints(over_half / sizeof(int))));
  not_yet.end();
}

TEST_F(Frees, ThreadsThatDeferTheirFreesAreNeverShortOfWhatTheyHaveFreed) {
  if (!simulated()) GTEST_SKIP() << "A GPU takes too long to allocate a fifth of its memory.";
  size_t available = 0;
  size_t total = 0;
  ASSERT_OK(cudaMemGetInfo(&available, &total));
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 3000; ++round) {
        void* block = nullptr;
        ASSERT_OK(cudaMalloc(&block, available / 5));
        free_in_a_callback(cudaStreamPerThread, block);
      }
    });
  }
}

TEST_F(Frees, DeferredHostMemoryIsBoundedOnADeviceThatIsNeverIdle) {
  void* large = pinned_bytes((size_t{1} << 30) + 1);
  const OpenCapture never_idle;
  free_in_a_callback(stream, large, true);
  void* next = nullptr;
  ASSERT_OK(cudaMallocManaged(&next, 1));
  EXPECT_FALSE(driver_holds(static_cast<char*>(large) + (512 << 20)));
  never_idle.end();
  EXPECT_OK(cudaFree(next));
}

TEST_F(Frees, ADeferredFreeDoesNotOutliveAnotherLibrarysReset) {
  int* old_block = device_ints(1000);
  const OpenCapture until_the_reset;
  free_in_a_callback(stream, old_block);
  ASSERT_EQ(DRIVER(cuDevicePrimaryCtxReset)(0), CUDA_SUCCESS);
  ASSERT_OK(cudaSetDevice(0));
  ASSERT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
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

TEST_F(TwoDevices, AFreeWaitsForTheOthersCallbackOnlyIfThatDeviceCanReachTheBlock) {
  int* unreachable = device_ints(1000);
  int* reachable = device_ints(1000);
  ASSERT_OK(cudaSetDevice(0));
  {
    const BlockedCallback blocked(stream);
    ASSERT_OK(cudaFree(unreachable));
    EXPECT_FALSE(driver_holds(unreachable));
    ASSERT_OK(cudaDeviceEnablePeerAccess(1, 0));
    ASSERT_OK(cudaFree(reachable));
    EXPECT_TRUE(driver_holds(reachable));
  }
  EXPECT_TRUE(goes_back(reachable));
  EXPECT_OK(cudaDeviceDisablePeerAccess(1));
}

TEST_F(TwoDevices, AFailingAllocationReclaimsFromTheOtherToo) {
  void* pinned = pinned_bytes(1000);
  const OpenCapture not_yet;
  free_in_a_callback(stream, pinned, true);
  ASSERT_OK(cudaSetDevice(0));
  void* huge = nullptr;
  EXPECT_EQ(cudaMalloc(&huge, size_t{1} << 42), cudaErrorMemoryAllocation);
  EXPECT_FALSE(driver_holds(pinned));
  not_yet.end();
}

}  // namespace
}  // namespace dropin
