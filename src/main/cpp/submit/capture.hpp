#pragma once

#include <map>

#include "lifetime/handle_table.hpp"
#include "submit/queue.hpp"

/// Note [Capture]
/// Work is captured on a driver stream of the capture's own, never on the user's. So the user's
/// stream can still be marked and queried while things are released, a stray call cannot ruin the
/// capture, and a ruined capture cannot harm the stream.
namespace cleat::submit {

using RegionRefs = std::map<memory::Region*, Ref<memory::Region>>;

struct DestroyGraph {
  void operator()(CUgraph graph) const noexcept { CLEAT_GIVE_BACK(cuGraphDestroy, graph); }
};

using CapturedGraph = std::unique_ptr<CUgraph_st, DestroyGraph>;

class Capture final : public lifetime::Resource {
 public:
  static constexpr lifetime::KindSet kKinds = lifetime::kinds(lifetime::Kind::capture);
  static constexpr const char* kNoun = "capture's context";

  explicit Capture(Queue& stream);

  /// Claims the stream and starts capturing.
  void begin();

  /// Lets the stream take other work again, even if a borrow that is still open holds the capture.
  void release_stream() noexcept;

  /// Returns what was captured. The context must be entered.
  CapturedGraph end();

  Queue& stream() const noexcept { return *stream_; }
  CUstream raw() const noexcept { return raw_; }

  /// The graph will keep the region alive.
  void keep(memory::Region& region);
  RegionRefs take_regions() noexcept { return std::move(regions_); }

  /// Each replay of the graph will be ordered by these.
  void add_accesses(const memory::AccessList& more) { accesses_.add(more); }
  memory::AccessList take_accesses() noexcept { return std::move(accesses_); }

  /// The kernels that Cleat launched. The graph may also have other libraries' work.
  void count_kernel() noexcept { ++kernels_; }
  std::size_t kernels() const noexcept { return kernels_; }

  /// What its copies take of a queue beyond the usual. See Note [Full queues].
  void count_room(unsigned room) noexcept {
    further_room_ += room - std::min(room, lifetime::kRoomForDeviceCopy);
  }
  std::size_t further_room() const noexcept { return further_room_; }

  void dispose(lifetime::ReleaseScope& scope) noexcept override;

 private:
  void retire() noexcept override;

  const memory::SharedStateRef shared_;
  Ref<Queue> stream_;
  CUstream raw_ = nullptr;
  std::atomic<bool> claimed_{false};
  bool active_ = false;
  std::atomic<std::size_t> kernels_{0};
  std::atomic<std::size_t> further_room_{0};
  RegionRefs regions_;
  memory::AccessList accesses_;
};

/// Where a call's work goes: a stream, or that stream's capture. Nothing else decides that.
class Destination {
 public:
  /// `queue` is a stream or a capture.
  explicit Destination(Handle queue);

  Queue& stream() const noexcept { return *queue_; }
  Capture* capture() const noexcept { return capture_ ? &*capture_ : nullptr; }

 private:
  CallGuard<Queue> stream_;
  CallGuard<Capture> capture_;
  Queue* queue_ = nullptr;
};

/// Throws StateError if a capture that this thread has open uses the region. The host would see it,
/// or change it, ahead of the work that was captured before.
void refuse_host_access_in_capture(const memory::Region& region);

/// Closes the capture and ends it now, where closing alone would leave that to the reaper.
void abandon_capture(Handle capture) noexcept;

}  // namespace cleat::submit
