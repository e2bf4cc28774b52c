// External memory and semaphores. The driver can export memory for us to import, but only a
// graphics API can make a semaphore, so those are compared in their refusals and empty lists.
#include <cuda.h>

#include "fixtures.hpp"

constexpr std::size_t kExportedSize = 2 << 20;

static int export_memory() {
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED,
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                       {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle allocation = 0;
  int descriptor = -1;
  SHOW(call_driver("cuMemCreate", &allocation, kExportedSize, &properties, 0ULL));
  SHOW(call_driver("cuMemExportToShareableHandle", &descriptor, allocation,
                   properties.requestedHandleTypes, 0ULL));
  return descriptor;
}

static void exercise_external_memory() {
  cudaExternalMemory_t memory = nullptr;
  cudaExternalMemoryHandleDesc source{
      cudaExternalMemoryHandleTypeOpaqueFd, {export_memory()}, kExportedSize};
  cudaExternalMemoryBufferDesc range{0, 4096};
  cudaExternalMemoryMipmappedArrayDesc image{0, kByte4, {16, 8, 0}, 0, 2};
  void* buffer = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  TRY(cudaImportExternalMemory, &memory, &source);
  TRY(cudaExternalMemoryGetMappedBuffer, &buffer, memory, &range);
  if (succeeded()) {
    OK(cudaMemset, buffer, 5, 4096);
    EXPECT(int_at(buffer, 1023) == 0x05050505);
    OK(cudaFree, buffer);
  }
  TRY(cudaExternalMemoryGetMappedMipmappedArray, &mipmap, memory, &image);
  if (succeeded()) {
    cudaArray_t level = nullptr;
    cudaChannelFormatDesc format{};
    cudaExtent extent{};
    OK(cudaGetMipmappedArrayLevel, &level, mipmap, 1);
    OK(cudaArrayGetInfo, &format, &extent, nullptr, level);
    SHOW(format);
    SHOW(extent);
    OK(cudaFreeMipmappedArray, mipmap);
  }
  range.offset = kExportedSize;
  image.formatDesc.y = 3;
  TRY(cudaExternalMemoryGetMappedBuffer, &buffer, memory, &range);
  TRY(cudaExternalMemoryGetMappedBuffer, &buffer, memory, nullptr);
  TRY(cudaExternalMemoryGetMappedMipmappedArray, &mipmap, memory, &image);
  TRY(cudaExternalMemoryGetMappedMipmappedArray, &mipmap, memory, nullptr);
  TRY(cudaDestroyExternalMemory, memory);
  TRY(cudaDestroyExternalMemory, nullptr);
  source.handle.fd = -1;
  TRY(cudaImportExternalMemory, &memory, &source);
  source.type = kBadEnum;
  TRY(cudaImportExternalMemory, &memory, &source);
  TRY(cudaImportExternalMemory, &memory, nullptr);
}

static void exercise_semaphore_nodes() {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t empty = nullptr, signal = nullptr, wait = nullptr;
  cudaGraphExec_t exec = nullptr;
  cudaExternalSemaphoreSignalNodeParams signals{};
  cudaExternalSemaphoreWaitNodeParams waits{};
  OK(cudaGraphAddEmptyNode, &empty, graph, nullptr, 0);
  TRY(cudaGraphAddExternalSemaphoresSignalNode, &signal, graph, nullptr, 0, &signals);
  TRY(cudaGraphAddExternalSemaphoresWaitNode, &wait, graph, nullptr, 0, &waits);
  TRY(cudaGraphInstantiate, &exec, graph, 0);
  for (bool wrong_type : {false, true}) {
    if (wrong_type) signal = wait = empty;
    TRY(cudaGraphExternalSemaphoresSignalNodeSetParams, signal, &signals);
    TRY(cudaGraphExternalSemaphoresWaitNodeSetParams, wait, &waits);
    TRY(cudaGraphExternalSemaphoresSignalNodeGetParams, signal, &signals);
    TRY(cudaGraphExternalSemaphoresWaitNodeGetParams, wait, &waits);
    TRY(cudaGraphExecExternalSemaphoresSignalNodeSetParams, exec, signal, &signals);
    TRY(cudaGraphExecExternalSemaphoresWaitNodeSetParams, exec, wait, &waits);
  }
}

CASE(external_resources, kTwinned) {
  cudaStream_t stream = new_stream();
  exercise_external_memory();
  exercise_semaphore_nodes();
  cudaExternalSemaphore_t semaphore = nullptr;
  cudaExternalSemaphoreHandleDesc source{cudaExternalSemaphoreHandleTypeOpaqueFd, {-1}};
  const cudaExternalSemaphoreSignalParams signal{};
  const cudaExternalSemaphoreWaitParams wait{};
  TRY(cudaImportExternalSemaphore, &semaphore, &source);
  source.type = cudaExternalSemaphoreHandleTypeD3D12Fence;
  TRY(cudaImportExternalSemaphore, &semaphore, &source);
  source.type = kBadEnum;
  TRY(cudaImportExternalSemaphore, &semaphore, &source);
  TRY(cudaImportExternalSemaphore, &semaphore, nullptr);
  TRY(cudaDestroyExternalSemaphore, nullptr);
  TRY(cudaDeviceGetNvSciSyncAttributes, nullptr, 0, cudaNvSciSyncAttrSignal);
  TRY(cudaDeviceGetNvSciSyncAttributes, nullptr, kNoDevice, cudaNvSciSyncAttrWait);
  TRY(cudaSignalExternalSemaphoresAsync, nullptr, nullptr, 0, stream);
  TRY(cudaWaitExternalSemaphoresAsync, nullptr, nullptr, 0, stream);
  TRY(cudaSignalExternalSemaphoresAsync, nullptr, &signal, 1, stream);
  TRY(cudaWaitExternalSemaphoresAsync, nullptr, &wait, 1, stream);
}
