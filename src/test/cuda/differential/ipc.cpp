// Memory, events and pools shared with a second process, which writes to the same transcript.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "fixtures.hpp"

namespace {

constexpr auto kDescriptor = cudaMemHandleTypePosixFileDescriptor;
constexpr const char* kParcelFile = "parcel";

struct Parcel {
  cudaIpcMemHandle_t memory;
  cudaIpcEventHandle_t event;
  int pool_descriptor;
  cudaMemPoolPtrExportData pool_memory;
};

bool send_to_peer(const Parcel& parcel) {
  std::FILE* file = std::fopen(kParcelFile, "wb");
  if (file == nullptr) return false;
  std::fwrite(&parcel, sizeof parcel, 1, file);
  std::fclose(file);
  fcntl(parcel.pool_descriptor, F_SETFD, 0);
  const char* command[] = {program_path(), "ipc_peer", nullptr};
  pid_t peer = 0;
  int status = -1;
  return posix_spawn(&peer, command[0], nullptr, nullptr, const_cast<char**>(command), environ) ==
             0 &&
         waitpid(peer, &status, 0) == peer && status == 0;
}

}  // namespace

CASE(ipc_peer, kHelper) {
  Parcel& parcel = *reinterpret_cast<Parcel*>(file_contents(kParcelFile));
  void* memory = nullptr;
  cudaEvent_t event = nullptr;
  cudaMemPool_t pool = nullptr;
  TRY(cudaIpcOpenMemHandle, &memory, parcel.memory, kBadFlags);
  TRY(cudaIpcOpenMemHandle, nullptr, parcel.memory, cudaIpcMemLazyEnablePeerAccess);
  OK(cudaIpcOpenMemHandle, &memory, parcel.memory, cudaIpcMemLazyEnablePeerAccess);
  OK(cudaIpcOpenEventHandle, &event, parcel.event);
  OK(cudaStreamWaitEvent, nullptr, event, 0);
  EXPECT(same_bytes(memory, host_bytes(256, 1), 256));
  OK(cudaMemset, memory, 7, 4);
  OK(cudaEventRecord, event, nullptr);
  OK(cudaEventSynchronize, event);
  OK(cudaIpcCloseMemHandle, memory);
  TRY(cudaIpcCloseMemHandle, memory);
  OK(cudaEventDestroy, event);
  void* descriptor = reinterpret_cast<void*>(static_cast<long>(parcel.pool_descriptor));
  TRY(cudaMemPoolImportFromShareableHandle, &pool, descriptor, kDescriptor, kBadFlags);
  OK(cudaMemPoolImportFromShareableHandle, &pool, descriptor, kDescriptor, 0);
  OK(cudaMemPoolImportPointer, &memory, pool, &parcel.pool_memory);
  EXPECT(int_at(memory) == 0x03030303);
  OK(cudaMemset, memory, 4, 4);
  OK(cudaDeviceSynchronize);
  OK(cudaFree, memory);
  TRY(cudaMallocFromPoolAsync, &memory, 16, pool, nullptr);
  TRY(cudaMemPoolImportPointer, nullptr, pool, &parcel.pool_memory);
  OK(cudaMemPoolDestroy, pool);
}

CASE(ipc, kGpuOnly) {
  Parcel parcel{};
  char* memory = device_bytes(2 << 20, 1);
  cudaEvent_t event = new_event(cudaEventInterprocess | cudaEventDisableTiming);
  OK(cudaIpcGetMemHandle, &parcel.memory, memory);
  OK(cudaIpcGetEventHandle, &parcel.event, event);
  OK(cudaEventRecord, event, nullptr);
  cudaMemPoolProps properties = pool_properties(kGpu);
  properties.handleTypes = kDescriptor;
  cudaMemPool_t pool = nullptr;
  void* pooled = nullptr;
  OK(cudaMemPoolCreate, &pool, &properties);
  OK(cudaMemPoolExportToShareableHandle, &parcel.pool_descriptor, pool, kDescriptor, 0);
  OK(cudaMallocFromPoolAsync, &pooled, 256, pool, nullptr);
  OK(cudaMemset, pooled, 3, 256);
  OK(cudaMemPoolExportPointer, &parcel.pool_memory, pooled);
  OK(cudaDeviceSynchronize);
  EXPECT(send_to_peer(parcel));
  OK(cudaEventSynchronize, event);
  EXPECT(int_at(memory) == 0x07070707 && int_at(pooled) == 0x04040404);

  void* opened = nullptr;
  TRY(cudaIpcOpenMemHandle, &opened, parcel.memory, cudaIpcMemLazyEnablePeerAccess);
  TRY(cudaIpcOpenMemHandle, &opened, {}, cudaIpcMemLazyEnablePeerAccess);
  TRY(cudaIpcOpenEventHandle, &event, {});
  TRY(cudaIpcGetMemHandle, &parcel.memory, pooled);
  TRY(cudaIpcGetMemHandle, &parcel.memory, &parcel);
  TRY(cudaIpcGetEventHandle, &parcel.event, new_event());
  TRY(cudaIpcGetEventHandle, &parcel.event, nullptr);
  TRY(cudaIpcCloseMemHandle, memory);
  TRY(cudaIpcCloseMemHandle, nullptr);
  TRY(cudaMemPoolExportPointer, &parcel.pool_memory, memory);
  TRY(cudaMemPoolExportToShareableHandle, &parcel.pool_descriptor, pool, cudaMemHandleTypeWin32, 0);
  TRY(cudaMemPoolExportToShareableHandle, nullptr, pool, kDescriptor, 0);
}
