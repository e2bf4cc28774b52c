#pragma once

#include <memory_resource>

#include "work/graph.hpp"

namespace cleat::work {

/// One operation on its way to a stream, or into that stream's capture. It keeps what the operation
/// touches from being released during the call, orders it after allocations on other streams, and
/// notes the uses. Every operation goes through here, so that none can forget a step.
class Submission {
 public:
  /// `queue` is a stream or a capture.
  explicit Submission(Handle queue);

  Stream& stream() const noexcept { return capture_ ? capture_->stream() : *stream_; }
  Capture* capture() const noexcept { return capture_ ? &*capture_ : nullptr; }
  Context& owner() const noexcept { return stream().owner(); }
  core::Timeline& timeline() const noexcept { return stream().timeline(); }

  void refuse_capture(const char* what) const;
  [[noreturn]] void refuse_foreign(core::DriverContext& other, const std::string& what) const;
  bool same_context(const core::DriverContext& other) const noexcept {
    return &other == &timeline().context();
  }

  /// Opens a buffer or module for the operation.
  memory::Region& use(Handle region);

  /// The parts of use(), for what the caller holds already.
  void await_allocation(const memory::Region& region);
  void touch(core::Resource& resource) { touched_.push_back(&resource); }

  /// Queues the operation: `call` takes the driver's stream and returns its status.
  template <typename Call>
  void run(const char* name, Call&& call) {
    core::DriverContext& context = timeline().context();
    if (capture_) {
      const core::Enter enter(context);
      keep_in_capture();
      context.check(call(capture_->raw()), name);
      return;
    }
    core::Timeline::Submit submit(timeline(), timeline().await_room());
    queue_waits(submit);
    context.check(call(submit.stream()), name);
    commit(submit);
  }

  /// Does what run() does ahead of its call, for work that is queued in another way.
  void prepare();

 private:
  /// The timeline keeps the marker's pool alive.
  struct Wait {
    std::shared_ptr<core::Timeline> timeline;
    std::shared_ptr<core::Timeline::Marker> marker;
  };

  void keep_in_capture();
  void queue_waits(core::Timeline::Submit& submit);
  void commit(core::Timeline::Submit& submit);

  Use<Stream> stream_;
  Use<Capture> capture_;
  std::array<std::byte, 512> room_;
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size(),
                                             std::pmr::new_delete_resource()};
  std::pmr::vector<Use<memory::Region>> regions_{&arena_};
  std::pmr::vector<core::Resource*> touched_{&arena_};
  std::vector<Wait> waits_;
};

/// Opens the stream that `queue` names, or the capture that takes this thread's work on it.
void open_queue(Handle queue, Use<Stream>& stream, Use<Capture>& capture);

}  // namespace cleat::work
