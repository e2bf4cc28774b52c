#include "lifetime/event_pool.hpp"

#include "lifetime/driver_context.hpp"

namespace cleat::lifetime {

CUevent EventPool::take(DriverContext& context) {
  CUevent event = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      event = idle_.back();
      idle_.pop_back();
      ++lent_;
      return event;
    }
  }
  const DriverCallScope enter(context);
  {
    const std::lock_guard lock(mutex_);
    // Room for every lent event, so that give() cannot fail.
    if (idle_.capacity() <= lent_) idle_.reserve(2 * lent_ + 16);
    ++lent_;
  }
  const CUresult status = driver::cu.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (status != CUDA_SUCCESS) {
    const std::lock_guard lock(mutex_);
    --lent_;
  }
  context.check(status, "cuEventCreate");
  return event;
}

void EventPool::give(CUevent event) noexcept {
  const std::lock_guard lock(mutex_);
  idle_.push_back(event);
  --lent_;
}

bool EventPool::all_returned() {
  const std::lock_guard lock(mutex_);
  return lent_ == 0;
}

void EventPool::shrink(std::size_t keep) noexcept {
  for (;;) {
    CUevent event = nullptr;
    {
      const std::lock_guard lock(mutex_);
      if (idle_.size() <= keep) return;
      event = idle_.back();
      idle_.pop_back();
    }
    CLEAT_GIVE_BACK(cuEventDestroy, event);
  }
}

}  // namespace cleat::lifetime
