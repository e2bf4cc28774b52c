#include "memory/domain.hpp"

#include "core/device.hpp"

namespace cleat::memory {
namespace {

constexpr std::size_t kSpareEvents = 64;

}  // namespace

Domain::Domain(CUdevice device, bool isolated)
    : context_(std::make_shared<core::DriverContext>(device, isolated)),
      device_pool_(Place::device, *context_, graveyard_),
      pinned_pool_(Place::pinned, *context_, graveyard_),
      staging_(*context_, pinned_pool_, service_) {}

void Domain::begin() {
  const core::Enter enter(*context_);
  device_bytes_ = core::device_memory(context_->device());
  CUstream created = nullptr;
  CLEAT_CHECK(*context_, cuStreamCreate, &created, CU_STREAM_NON_BLOCKING);
  service_ = created;
  device_pool_.create();
  pinned_pool_.create();
}

bool Domain::end() {
  // A thread that was looking at a stream when it ended may still have one of its events in hand.
  core::poll_until([this] { return context_->events().all_returned(); });
  const core::OpenPass pass;
  const core::Relaxed relaxed;
  {
    core::Disposal disposal(*context_, service_);
    staging_.trim(disposal);
    disposal.flush();
    graveyard_.free_memory(disposal);
    if (disposal.intact()) context_->events().shrink(0);
    if (disposal.intact() && service_ != nullptr) CLEAT_GIVE_BACK(cuStreamDestroy, service_);
    device_pool_.destroy();
    pinned_pool_.destroy();
  }
  return context_->release() && !context_->lost();
}

std::size_t Domain::free_device_bytes() {
  const core::Enter enter(*context_);
  std::size_t free = 0;
  std::size_t total = 0;
  CLEAT_CHECK(*context_, cuMemGetInfo, &free, &total);
  return free;
}

std::shared_ptr<core::Timeline> Domain::borrow(CUstream stream) {
  return std::make_shared<core::Timeline>(context_, stream, true);
}

std::shared_ptr<core::Timeline> Domain::follow(CUstream stream, bool foreign) {
  auto timeline = std::make_shared<core::Timeline>(context_, stream, foreign);
  const std::lock_guard lock(timelines_mutex_);
  if (timelines_.size() == timelines_.capacity()) {
    std::erase_if(timelines_, [](const auto& known) { return known.expired(); });
    timelines_.reserve(2 * timelines_.size());
  }
  timelines_.push_back(timeline);
  return timeline;
}

bool Domain::collect(core::Nanos patience) {
  return core::poll_until(
      [this] { return retirement_.collect(*context_, service_, core::Retirement::Look::streams); },
      patience);
}

void Domain::trim(std::size_t spare) {
  core::Disposal disposal(*context_, service_);
  staging_.trim(disposal);
  disposal.flush();
  if (disposal.intact() && spare == 0) {
    for (const auto& timeline : timelines()) timeline->tidy();
  }
  if (disposal.intact()) context_->events().shrink(spare == 0 ? 0 : kSpareEvents);
  device_pool_.trim(spare);
  pinned_pool_.trim(spare);
}

void Domain::unload_retired_modules() {
  graveyard_.unload_modules(core::Disposal(*context_, service_));
}

void Domain::free_retired_memory() {
  if (graveyard_.memory_bytes() > 0) graveyard_.free_memory(core::Disposal(*context_, service_));
}

std::vector<std::shared_ptr<core::Timeline>> Domain::timelines() {
  std::vector<std::shared_ptr<core::Timeline>> alive;
  const std::lock_guard lock(timelines_mutex_);
  for (const auto& known : timelines_) {
    if (auto timeline = known.lock()) alive.push_back(std::move(timeline));
  }
  return alive;
}

void Domain::await_streams() {
  std::vector<core::Point> ends;
  for (const auto& timeline : timelines()) ends.push_back({timeline, timeline->last_awaitable()});
  core::poll_until([&] { return std::ranges::all_of(ends, &core::Point::poll); });
}

bool Domain::streams_idle() {
  bool idle = true;
  for (const auto& timeline : timelines()) {
    if (!context_->lost() && !timeline->poll(timeline->last_awaitable())) idle = false;
  }
  return idle;
}

}  // namespace cleat::memory
