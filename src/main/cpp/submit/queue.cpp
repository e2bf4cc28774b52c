#include "submit/queue.hpp"

#include <tuple>

#include "os/process.hpp"

namespace cleat::submit {

void Queue::refuse_external_capture() const {
  lifetime::DriverContext& context = timeline_->context();
  const lifetime::DriverCallScope enter(context);
  CUstreamCaptureStatus status{};
  CLEAT_CHECK(context, cuStreamIsCapturing, timeline_->raw(), &status);
  if (status != CU_STREAM_CAPTURE_STATUS_NONE) {
    throw StateError("Other code is capturing the wrapped stream.");
  }
}

lifetime::Ticket Queue::count_unseen_work() {
  if (!timeline_->external()) return timeline_->commit();
  refuse_external_capture();
  lifetime::Timeline::StreamLock lock(*timeline_);
  const lifetime::Ticket ticket = lock.commit();
  lock.mark();
  return ticket;
}

void Queue::begin_external_call() {
  refuse_external_capture();
  follow_dropped_borrows();
}

void Queue::follow_dropped_borrows() {
  std::unique_lock lock(dropped_mutex_);
  if (dropped_.empty()) return;
  std::vector<LentOperands> dropped = std::exchange(dropped_, {});
  lock.unlock();
  try {
    const lifetime::Ticket ticket = count_unseen_work();
    for (const LentOperands& lent : dropped) lent.note(*timeline_, ticket);
  } catch (...) {
    for (LentOperands& lent : dropped) keep_until_next_call(std::move(lent));
    throw;
  }
}

void Queue::keep_until_next_call(LentOperands lent) noexcept {
  const std::lock_guard lock(dropped_mutex_);
  if (closing_ticket_ != 0) {
    lent.note(*timeline_, closing_ticket_);
  } else {
    dropped_.push_back(std::move(lent));
  }
}

void Queue::end_external_calls() {
  if (borrowers_ > 0) {
    const lifetime::Ticket ticket = count_unseen_work();
    const std::lock_guard lock(dropped_mutex_);
    closing_ticket_ = ticket;
  }
  follow_dropped_borrows();
}

void Queue::abandon(LentOperands lent) const noexcept {
  if (lent.regions.empty() || timeline_->context().lost()) return;
  if (driver::gate_state() == driver::GateState::open) {
    os::log_once(
        "a borrow of a wrapped stream ended while other code captured the stream, or neither it "
        "nor the wrapper was closed. Its work cannot be followed, so its buffers are never freed.");
  }
  for (auto& region : lent.regions) std::ignore = region.release();
}

}  // namespace cleat::submit
