#include "sim/driver/access.hpp"

#include <algorithm>

#include "sim/driver/allocation.hpp"
#include "sim/driver/image_object.hpp"

namespace cleat::sim {

void Access::run(std::unique_lock<std::mutex>& lock) {
  if (work_.type == Work::Type::kTransfer) {
    for (const auto& allocation : work_.named) {
      if (allocation->state == Allocation::State::kLive) continue;
      fail({CUDA_ERROR_ILLEGAL_ADDRESS, "a queued copy or fill reached " + hex(allocation->begin) +
                                            ", " + describe_state(*allocation)});
      return;
    }
    used_ = work_.named;
    for (const auto& allocation : used_) begin_use(*allocation);
  }
  std::optional<ptx::Failure> failure;
  lock.unlock();
  try {
    work_.run(*this);
  } catch (const ptx::Failure& thrown) {
    failure = thrown;
  } catch (const std::bad_alloc&) {
    failure.emplace(CUDA_ERROR_LAUNCH_FAILED, "the host ran out of memory for a kernel");
  }
  lock.lock();
  for (const auto& allocation : used_) end_use(*allocation);
  for (const auto& object : used_objects_) --object->users;
  if (failure) fail(*failure);
}

Access::Extent Access::find(std::uint64_t address) {
  const std::lock_guard lock(machine_mutex());
  const auto allocation = resolve(address);
  if (!allocation || allocation->state != Allocation::State::kLive ||
      !kernels_reach(context_, *allocation)) {
    return {};
  }
  use(allocation);
  return {allocation->begin, allocation->end, allocation->read_only()};
}

ptx::ImageObject Access::find_image_object(std::uint64_t handle) {
  const std::lock_guard lock(machine_mutex());
  const auto object = image_object_for_kernel(context_, handle);
  use(object->memory);
  if (used_objects_.insert(object).second) ++object->users;
  return object->for_kernels;
}

void Access::use(const std::shared_ptr<Allocation>& allocation) {
  if (std::ranges::find(used_, allocation) != used_.end()) return;
  used_.push_back(allocation);
  begin_use(*allocation);
}

std::string Access::describe(std::uint64_t address) {
  const std::lock_guard lock(machine_mutex());
  const auto allocation = resolve(address);
  if (!allocation) return describe_stray(address);
  if (allocation->state != Allocation::State::kLive) return describe_state(*allocation);
  if (!kernels_reach(context_, *allocation)) {
    return "in " + describe_size(*allocation) + " that this context has no access to";
  }
  return std::to_string(allocation->end - address) + " bytes before the end of " +
         describe_size(*allocation);
}

std::shared_ptr<Allocation> Access::resolve(std::uint64_t address) const {
  for (const auto& allocation : work_.named) {
    if (allocation->contains(address)) return allocation;
  }
  return live_allocation_at(address);
}

void Access::fail(const ptx::Failure& failure) {
  Device& device = *context_.device;
  if (device.halted.exchange(true)) return;
  device.fault = static_cast<CUresult>(failure.status);
  explain_fault(device.fault, failure.what());
  if (device.fault == CUDA_ERROR_ILLEGAL_ADDRESS || device.fault == CUDA_ERROR_MISALIGNED_ADDRESS) {
    report_violation(failure.what());
  } else {
    report(failure.what());
  }
}

}  // namespace cleat::sim
