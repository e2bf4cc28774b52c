#pragma once

#include <vector>

#include "work/context.hpp"

namespace cleat::work {

/// Some queued work, to wait for. It holds no driver object, so it outlives what it watches.
class Watch final : public core::Object, public core::Awaitable {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::watch);
  static constexpr const char* kNoun = "wait";

  explicit Watch(std::vector<core::Point> points) noexcept
      : Object(core::Kind::watch), points_(std::move(points)) {}

  bool done() override;
  void wait() {
    core::poll_until([this] { return done(); });
  }

 private:
  const std::vector<core::Point> points_;
};

/// The work queued so far on a stream or on a pinned buffer.
std::vector<core::Point> queued_work(Handle handle);

/// Waits for that work.
void synchronize(Handle handle);

/// Waits for a watch, an event, a closing context, a farewell or a transfer's next piece. The
/// handle is open only during each look, so a close from another thread does not wait for this one.
bool await(Handle handle, core::Nanos patience);

}  // namespace cleat::work
