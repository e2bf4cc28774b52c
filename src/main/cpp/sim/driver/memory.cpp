// Device, pinned, registered and managed memory outside pools.
#include "sim/driver/memory.hpp"

#include "sim/driver/address_space.hpp"
#include "sim/driver/capture.hpp"
#include "sim/driver/controls.hpp"

namespace cleat::sim {
namespace {

using MemoryType = Allocation::Type;

constexpr std::uint64_t kPitchAlignment = 512;
constexpr std::uint64_t kFreeMemoryStep = 2 << 20;

void allocate_pinned(void** address, std::size_t size, unsigned flags) {
  const auto context = context_for_memory();
  require(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
  out(address) = nullptr;
  if (size == 0) return;
  const AllocationPtr allocation = allocate(context, MemoryType::kPinned, size);
  allocation->flags = flags | CU_MEMHOSTALLOC_DEVICEMAP;
  *address = reinterpret_cast<void*>(allocation->begin);
}

AllocationPtr host_allocation_at(const void* address) {
  current_context();
  auto allocation = allocation_at(reinterpret_cast<std::uint64_t>(address));
  require(allocation && allocation->on_host());
  return allocation;
}

}  // namespace

std::shared_ptr<Context> context_for_memory() {
  auto context = current_context();
  refuse_if_unsafe_for_captures();
  return context;
}

void admit_free() {
  if (!this_thread().contexts.empty()) current_context();
  refuse_if_unsafe_for_captures();
}

void free_when_idle(const AllocationPtr& allocation) {
  if (const auto context = allocation->context) {
    drain_exclusively(*context);
    require_usable(*context);
  }
  free_now(allocation);
}

extern "C" {

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    const Device& device = *current_context()->device;
    const auto all = static_cast<std::uint64_t>(settings().memory);
    out_if_wanted(free, all - std::min(all, round_up(device.used, kFreeMemoryStep)));
    out_if_wanted(total, all);
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return call([&] {
    const auto context = context_for_memory();
    require(address != nullptr && size > 0);
    *address = allocate(context, MemoryType::kDevice, size)->begin;
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned element_size) {
  return call([&] {
    const auto context = context_for_memory();
    require(address != nullptr && pitch != nullptr && width > 0 && height > 0);
    require(element_size == 4 || element_size == 8 || element_size == 16);
    require(width <= kMaxAllocationBytes / height, CUDA_ERROR_OUT_OF_MEMORY);
    const std::uint64_t row = round_up(width, kPitchAlignment);
    *address = allocate(context, MemoryType::kDevice, row * height)->begin;
    *pitch = row;
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return call([&] {
    const auto context = context_for_memory();
    require(address != nullptr && size > 0);
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    *address = allocate(context, MemoryType::kManaged, size)->begin;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call([&] {
    admit_free();
    if (address == 0) return;
    const AllocationPtr allocation = allocation_to_free(address);
    require(allocation->pool || !allocation->on_host());
    free_when_idle(allocation);
  });
}

CUresult cuMemAllocHost(void** address, size_t size) {
  return call([&] { allocate_pinned(address, size, 0); });
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned flags) {
  return call([&] { allocate_pinned(address, size, flags); });
}

CUresult cuMemFreeHost(void* address) {
  return call([&] {
    admit_free();
    if (address == nullptr) return;
    const AllocationPtr allocation = allocation_to_free(reinterpret_cast<std::uint64_t>(address));
    require(allocation->type == MemoryType::kPinned && !allocation->pool);
    free_when_idle(allocation);
  });
}

CUresult cuMemHostRegister(void* address, size_t size, unsigned flags) {
  return call([&] {
    const auto allocation = std::make_shared<Allocation>();
    allocation->context = context_for_memory();
    allocation->device = allocation->context->device;
    allocation->type = MemoryType::kRegistered;
    allocation->flags = flags | CU_MEMHOSTREGISTER_DEVICEMAP;
    allocation->begin = reinterpret_cast<std::uint64_t>(address);
    allocation->end = allocation->begin + size;
    require(address != nullptr && allocation->end > allocation->begin &&
            flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY);
    if (const auto other = allocation_overlapping(*allocation)) {
      require(other->type == MemoryType::kRegistered);
      refuse(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    }
    require(!is_simulated(allocation->begin) &&
            host_can_access(*allocation, !allocation->read_only()));
    announce(allocation);
    make_live(allocation);
  });
}

CUresult cuMemHostUnregister(void* address) {
  return call([&] {
    admit_free();
    require(address != nullptr);
    const auto allocation = allocation_at(reinterpret_cast<std::uint64_t>(address));
    require(allocation != nullptr, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    require(allocation->type == MemoryType::kRegistered &&
            allocation->begin == reinterpret_cast<std::uint64_t>(address));
    free_when_idle(allocation);
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* device_address, void* address, unsigned flags) {
  return call([&] {
    host_allocation_at(address);
    require(flags == 0);
    out(device_address) = reinterpret_cast<CUdeviceptr>(address);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* address) {
  return call([&] { out(flags) = host_allocation_at(address)->flags; });
}

CUresult cuMemGetAddressRange(CUdeviceptr* begin, size_t* size, CUdeviceptr address) {
  return call([&] {
    current_context();
    const auto allocation = allocation_at(address);
    require(allocation != nullptr, CUDA_ERROR_NOT_FOUND);
    out_if_wanted(begin, allocation->begin);
    out_if_wanted(size, allocation->size());
  });
}

}  // extern "C"
}  // namespace cleat::sim
