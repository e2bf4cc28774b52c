// What the driver can say about an address.
#include "sim/driver/pool.hpp"

namespace cleat::sim {
namespace {

constexpr int kNoDevice = -2;

template <typename T>
bool put_attribute(void* place, T value, bool known = true) {
  require(place != nullptr);
  std::memcpy(place, &value, sizeof value);
  return known;
}

/// Writes the attribute, or its default. Returns whether the address has it.
bool write_attribute(void* place, int attribute, CUdeviceptr address) {
  const AllocationPtr found = allocation_at(address);
  const Allocation none;
  const Allocation& allocation = found ? *found : none;
  const bool managed = allocation.type == Allocation::Type::kManaged;
  const bool host_visible = managed || allocation.on_host();
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put_attribute(place, allocation.context ? allocation.context->handle : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put_attribute<int>(
          place, found ? (allocation.on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE) : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put_attribute<CUdeviceptr>(place, found ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put_attribute<CUdeviceptr>(place, host_visible || !found ? address : 0, host_visible);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return put_attribute(place, allocation.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put_attribute<int>(place, managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put_attribute(place, found ? allocation.device->ordinal : kNoDevice);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put_attribute(place, allocation.begin);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put_attribute(place, allocation.size());
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return put_attribute<int>(place, found != nullptr);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return put_attribute<int>(place, !found || !kernels_reach(*current_context(), allocation)
                                           ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE
                                       : allocation.read_only()
                                           ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ
                                           : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return put_attribute(place, allocation.pool ? allocation.pool->handle : nullptr);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
      return put_attribute(place, 0);
    default:
      require(attribute > 0 && attribute <= CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID);
      refuse(CUDA_ERROR_NOT_SUPPORTED);
  }
}

}  // namespace

extern "C" {

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return call([&] {
    require(allocation_at(address) && write_attribute(value, as_number(attribute), address));
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return call([&] {
    require(count > 0 && attributes != nullptr && values != nullptr);
    for (unsigned i = 0; i < count; ++i) {
      write_attribute(values[i], as_number(attributes[i]), address);
    }
  });
}

}  // extern "C"
}  // namespace cleat::sim
