#include "driver/device.hpp"
#include "memory/quota.hpp"
#include "memory/registered_pages.hpp"
#include "memory/source.hpp"
#include "os/machine.hpp"
#include "os/process.hpp"

namespace cleat::memory {
namespace {

void free_later(lifetime::BlockingFrees& frees, CUdeviceptr address, std::size_t bytes) {
  frees.add(bytes, [address](const lifetime::ReleaseScope& scope) {
    if (scope.intact()) CLEAT_GIVE_BACK(cuMemFree, address);
  });
}

class DeviceAllocations final : public MemorySource {
 public:
  DeviceAllocations(lifetime::DriverContext& context, lifetime::BlockingFrees& frees) noexcept
      : MemorySource({"device", lifetime::Kind::device_buffer, false, false, kDriverGranularity}),
        context_(context),
        frees_(frees) {}

  Taken allocate_now(CUstream, std::size_t bytes, lifetime::OwnerId) override {
    CUdeviceptr address = 0;
    const CUresult status = driver::cu.cuMemAlloc(&address, bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) return {};
    context_.check(status, "cuMemAlloc");
    return {address, several_owners_have_existed()};
  }

  void free(CUdeviceptr address, std::size_t bytes, lifetime::ReleaseScope&) noexcept override {
    free_later(frees_, address, bytes);
  }

 private:
  lifetime::DriverContext& context_;
  lifetime::BlockingFrees& frees_;
};

/// The driver promises any amount, and the system finds out only when the pages are touched. So
/// without a limit here, buffers that were dropped would never cause a collection.
class ManagedAllocations final : public MemorySource {
 public:
  ManagedAllocations(lifetime::DriverContext& context, lifetime::BlockingFrees& frees)
      : MemorySource({"managed", lifetime::Kind::managed_buffer, true, false, kDriverGranularity}),
        context_(context),
        frees_(frees),
        quota_(os::size_setting("CLEAT_MANAGED_LIMIT", os::usable_memory() / 2)) {}

  std::optional<std::size_t> limit() const noexcept override { return quota_.limit(); }

  Taken allocate_now(CUstream, std::size_t bytes, lifetime::OwnerId) override {
    if (!driver::device_supports(context_.device(),
                                 CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)) {
      throw Error(CUDA_ERROR_NOT_SUPPORTED,
                  "Managed memory needs a device that lets the host touch it while kernels run "
                  "(concurrentManagedAccess). Use pinned memory on this one.");
    }
    const CUdeviceptr allocated = quota_.spend(bytes, [&] {
      CUdeviceptr address = 0;
      const CUresult status = driver::cu.cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL);
      if (status == CUDA_ERROR_OUT_OF_MEMORY) return CUdeviceptr{0};
      context_.check(status, "cuMemAllocManaged");
      return address;
    });
    return {allocated, several_owners_have_existed()};
  }

  void free(CUdeviceptr address, std::size_t bytes, lifetime::ReleaseScope&) noexcept override {
    free_later(frees_, address, bytes);
    quota_.release(bytes);
  }

 private:
  lifetime::DriverContext& context_;
  lifetime::BlockingFrees& frees_;
  Quota quota_;
};

}  // namespace

std::unique_ptr<MemorySource> make_plain_source(MemoryKind kind, lifetime::DriverContext& context,
                                                lifetime::BlockingFrees& frees) {
  if (kind == MemoryKind::device) return std::make_unique<DeviceAllocations>(context, frees);
  if (kind == MemoryKind::managed) return std::make_unique<ManagedAllocations>(context, frees);
  return make_registered_pages(context, frees);
}

}  // namespace cleat::memory
