#pragma once

#include "work/context.hpp"

namespace cleat::work {

/// Closes a context and all that it made, without waiting. Returns a handle whose wait ends when
/// the calls in flight have left, the context's own streams have finished, and what it held has
/// been given back. The reaper does the same if nobody waits. Returns 0 if it was closed already.
Handle close_context(Handle context);

class Closing final : public core::Object, public core::Awaitable {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::closing);
  static constexpr const char* kNoun = "context";

  explicit Closing(const Context& context);

  bool done() override;

 private:
  bool step();

  const core::OwnerId id_;
  const std::shared_ptr<std::atomic<int>> stream_count_;

  /// Weak, so that a closing that nobody waits for keeps nothing from the reaper.
  const std::weak_ptr<memory::Domain> domain_;

  std::mutex stepping_;
  bool given_back_ = false;
  int quiet_scans_ = 0;
  int failures_ = 0;
};

}  // namespace cleat::work
