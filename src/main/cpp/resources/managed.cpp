// What only managed memory has: the functions of cleat/c/managed.h.
#include "submit/operation.hpp"
#include "util/c_result.hpp"

namespace cleat::resources {
namespace {

/// On an idle stream the driver moves the pages within the call.
constexpr std::int64_t kLargestPrefetch = std::int64_t{256} << 20;

constexpr CUmemLocation kHostLocation{CU_MEM_LOCATION_TYPE_HOST, 0};

CUmemLocation device_location(const lifetime::DriverContext& context) noexcept {
  return {CU_MEM_LOCATION_TYPE_DEVICE, context.device()};
}

void require_managed_memory(const memory::Region& region) {
  if (region.kind() == lifetime::Kind::managed_buffer) return;
  throw std::invalid_argument("The buffer is not managed memory.");
}

void prefetch(Handle stream, const submit::Operand& managed, bool to_host) {
  submit::Operation operation(stream);
  operation.refuse_capture("A prefetch");
  // It changes no byte, but is of no use ahead of the work that writes them.
  const auto opened = operation.open(managed, memory::Access::read, submit::Operation::kAnyContext);
  require_managed_memory(opened.region);
  const CUmemLocation place =
      to_host ? kHostLocation : device_location(operation.timeline().context());
  for (std::int64_t done = 0; done < managed.size; done += kLargestPrefetch) {
    const auto call = [&](CUstream raw) {
      return driver::cu.cuMemPrefetchAsync(
          opened.address + done, std::min(kLargestPrefetch, managed.size - done), place, 0, raw);
    };
    operation.run("cuMemPrefetchAsync", call, submit::Operation::For::work,
                  lifetime::kRoomForPrefetch);
  }
}

void advise(const submit::Operand& managed, std::int32_t advice) {
  const CallGuard<memory::Region> region(managed.buffer);
  require_managed_memory(*region);
  const CUdeviceptr address = region->locate(managed.offset, managed.size);
  lifetime::DriverContext& context = region->context();
  const lifetime::DriverCallScope enter(context);
  const CUmemLocation device = device_location(context);
  const auto tell = [&](CUmem_advise what, CUmemLocation place) {
    if (managed.size == 0) return;
    region->forbid_reuse();
    CLEAT_CHECK(context, cuMemAdvise, address, managed.size, what, place);
  };
  switch (advice) {
    case CLEAT_ADVICE_NONE:
      tell(CU_MEM_ADVISE_UNSET_READ_MOSTLY, device);
      tell(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, device);
      return tell(CU_MEM_ADVISE_UNSET_ACCESSED_BY, device);
    case CLEAT_ADVICE_READ_MOSTLY:
      return tell(CU_MEM_ADVISE_SET_READ_MOSTLY, device);
    case CLEAT_ADVICE_PREFER_DEVICE:
      return tell(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device);
    case CLEAT_ADVICE_PREFER_HOST:
      return tell(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, kHostLocation);
    case CLEAT_ADVICE_ACCESSED_BY_DEVICE:
      return tell(CU_MEM_ADVISE_SET_ACCESSED_BY, device);
    default:
      throw std::invalid_argument("There is no advice " + std::to_string(advice) + ".");
  }
}

}  // namespace

CLEAT_API cleat_result cleat_stream_prefetch(cleat_handle stream, cleat_span managed,
                                             bool to_host) {
  return util::guarded([&] { prefetch(stream, managed, to_host); });
}

CLEAT_API cleat_result cleat_buffer_advise(cleat_span managed, int32_t advice) {
  return util::guarded([&] { advise(managed, advice); });
}

}  // namespace cleat::resources
