#pragma once

#include "work/context.hpp"

namespace cleat::work {

/// A non-blocking driver stream: it is not ordered with the legacy default stream.
class Stream final : public ContextResource<core::Resource> {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::stream);
  static constexpr const char* kNoun = "stream";

  explicit Stream(Context& context);

  core::Timeline& timeline() const noexcept { return *timeline_; }

  /// The capture under way, and the thread whose work goes into it. See Note [Capture].
  std::atomic<bool> capturing{false};
  std::atomic<Handle> capture{0};
  std::atomic<unsigned> capture_thread{0};

  void dispose(core::Disposal& disposal) noexcept override;

 private:
  void retire() noexcept override;

  std::shared_ptr<core::Timeline> timeline_;
};

Handle create_stream(Handle context);

}  // namespace cleat::work
