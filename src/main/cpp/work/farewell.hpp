#pragma once

#include <atomic>
#include <memory>

#include "core/disposal.hpp"
#include "core/object.hpp"

namespace cleat::work {

/// Tells the owner of something foreign when no work of ours needs it any more. The wait throws
/// ContextLost if the context was lost first, since the thing may be someone else's by then.
class Farewell final : public core::Object, public core::Awaitable {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::farewell);
  static constexpr const char* kNoun = "wait";

  enum class State { needed, free, lost };
  using Signal = std::shared_ptr<std::atomic<State>>;

  static Signal new_signal() { return std::make_shared<std::atomic<State>>(State::needed); }

  static void say(const Signal& signal, const core::Disposal& disposal) noexcept {
    if (signal) *signal = disposal.intact() ? State::free : State::lost;
  }

  explicit Farewell(Signal signal) noexcept
      : Object(core::Kind::farewell), signal_(std::move(signal)) {}

  bool done() override {
    if (*signal_ != State::lost) return *signal_ == State::free;
    throw ContextLost(CUDA_ERROR_CONTEXT_IS_DESTROYED, "The context was lost.");
  }

  const Signal& signal() const noexcept { return signal_; }

 private:
  const Signal signal_;
};

}  // namespace cleat::work
