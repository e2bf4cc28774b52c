#include "work/stream.hpp"

namespace cleat::work {

Stream::Stream(Context& context) : ContextResource(context, core::Kind::stream) {
  const core::Enter enter(context.driver());
  CUstream raw = nullptr;
  CLEAT_CHECK(context.driver(), cuStreamCreate, &raw, CU_STREAM_NON_BLOCKING);
  timeline_ = context.domain().follow(raw, false);
  ++*context.stream_count();
}

Stream::Stream(Context& context, CUstream foreign, Farewell::Signal farewell)
    : ContextResource(context, core::Kind::stream),
      timeline_(context.domain().follow(foreign, true)),
      farewell_(std::move(farewell)) {
  ++*context.stream_count();
}

void Stream::refuse_foreign_capture() const {
  core::DriverContext& context = timeline_->context();
  const core::Enter enter(context);
  CUstreamCaptureStatus status{};
  CLEAT_CHECK(context, cuStreamIsCapturing, timeline_->raw(), &status);
  if (status != CU_STREAM_CAPTURE_STATUS_NONE) {
    throw StateError("Other code is capturing the wrapped stream.");
  }
}

core::Ticket Stream::count_unseen_work() {
  if (!timeline_->foreign()) return timeline_->commit();
  refuse_foreign_capture();
  core::Timeline::Submit submit(*timeline_);
  const core::Ticket ticket = submit.commit();
  submit.mark();
  return ticket;
}

void Stream::retire() noexcept {
  if (timeline_->foreign()) timeline_->detach();
  uses.note(*timeline_, timeline_->submitted());
  ContextResource::retire();
}

void Stream::dispose(core::Disposal& disposal) noexcept {
  CUstream raw = timeline_->end();
  Farewell::say(farewell_, disposal);
  if (disposal.intact() && !timeline_->foreign()) {
    // It has no work left. This lets the pool give back the memory that was freed on it.
    CLEAT_GIVE_BACK(cuStreamSynchronize, raw);
    CLEAT_GIVE_BACK(cuStreamDestroy, raw);
  }
  --*owner().stream_count();
  delete this;
}

Handle create_stream(Handle context) {
  const Use<Context> owner(context);
  return owner->publish(
      memory::make_with_room(owner->driver().device(), [&] { return core::make<Stream>(*owner); }));
}

}  // namespace cleat::work
