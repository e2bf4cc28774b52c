#include "work/watch.hpp"

#include "work/allocation.hpp"
#include "work/closing.hpp"
#include "work/copies.hpp"
#include "work/event.hpp"

namespace cleat::work {
namespace {

template <typename T>
bool await_as(Handle handle, core::Nanos patience) {
  return core::poll_until([handle] { return Use<T>(handle)->done(); }, patience);
}

}  // namespace

bool Watch::done() {
  bool all = true;
  for (const core::Point& point : points_) all = point.poll() && all;
  return all;
}

std::vector<core::Point> queued_work(Handle handle) {
  if (core::kind_of(handle) == core::Kind::pinned_buffer) {
    const Use<memory::Block> block = use_pinned(handle);
    block->context().verify();
    return block->uses.unfinished();
  }
  const Submission submission(handle);
  submission.refuse_capture("Waiting");
  core::Timeline& timeline = submission.timeline();
  timeline.context().verify();
  Stream& stream = submission.stream();
  const core::Ticket last = stream.lent() ? stream.count_unseen_work() : timeline.submitted();
  if (timeline.poll(last)) return {};
  return {{timeline.shared_from_this(), last}};
}

void synchronize(Handle handle) {
  if (core::kind_of(handle) == core::Kind::stream) {
    const Submission submission(handle);
    // A borrow that ends counts its work first, so the ticket is read last.
    const bool all_counted = !submission.capture() && !submission.stream().lent();
    core::Timeline& timeline = submission.timeline();
    if (all_counted && timeline.await_briefly(timeline.submitted())) return;
  }
  Watch(queued_work(handle)).wait();
}

bool await(Handle handle, core::Nanos patience) {
  switch (core::kind_of(handle)) {
    case core::Kind::watch:
      return await_as<Watch>(handle, patience);
    case core::Kind::closing:
      return await_as<Closing>(handle, patience);
    case core::Kind::transfer:
      if (patience > core::Nanos::zero()) Use<HostCopy>(handle)->await_briefly();
      return await_as<HostCopy>(handle, patience);
    case core::Kind::farewell:
      return await_as<Farewell>(handle, patience);
    default:
      return await_as<Event>(handle, patience);
  }
}

}  // namespace cleat::work
