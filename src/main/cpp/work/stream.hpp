#pragma once

#include "work/context.hpp"
#include "work/farewell.hpp"

namespace cleat::work {

/// A driver stream. Our own are non-blocking: they are not ordered with the legacy default stream.
class Stream final : public ContextResource<core::Resource> {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::stream);
  static constexpr const char* kNoun = "stream";

  explicit Stream(Context& context);

  /// See Note [Foreign streams].
  Stream(Context& context, CUstream foreign, Farewell::Signal farewell);

  core::Timeline& timeline() const noexcept { return *timeline_; }

  /// The capture under way, and the thread whose work goes into it. See Note [Capture].
  std::atomic<bool> capturing{false};
  std::atomic<Handle> capture{0};
  std::atomic<unsigned> capture_thread{0};

  /// Other code may queue work on a lent stream unseen. Closing the context does not wait for it,
  /// since the closing thread may be the borrower.
  void lend() noexcept {
    if (loans_++ == 0) --*owner().stream_count();
  }
  void take_back() noexcept {
    if (--loans_ == 0) ++*owner().stream_count();
  }

  /// Whether other code may have queued work that no ticket counts.
  bool lent() const noexcept { return loans_ > 0 || timeline_->foreign(); }

  /// Counts that work, and returns a ticket for it.
  core::Ticket count_unseen_work();

  /// Spins for some microseconds, unless the stream is lent. Returns whether the ticket has
  /// finished.
  bool await_briefly(core::Ticket ticket) { return !lent() && timeline_->await_briefly(ticket); }

  /// Throws if the owner of a foreign stream is capturing it. A marker would go into that graph,
  /// and never be reached.
  void refuse_foreign_capture() const;

  void dispose(core::Disposal& disposal) noexcept override;

 private:
  void retire() noexcept override;

  std::shared_ptr<core::Timeline> timeline_;
  std::atomic<int> loans_{0};
  const Farewell::Signal farewell_;
};

Handle create_stream(Handle context);

}  // namespace cleat::work
