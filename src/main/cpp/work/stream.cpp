#include "work/stream.hpp"

namespace cleat::work {

Stream::Stream(Context& context) : ContextResource(context, core::Kind::stream) {
  const core::Enter enter(context.driver());
  CUstream raw = nullptr;
  CLEAT_CHECK(context.driver(), cuStreamCreate, &raw, CU_STREAM_NON_BLOCKING);
  timeline_ = context.domain().follow(raw);
  ++*context.stream_count();
}

void Stream::retire() noexcept {
  uses.note(*timeline_, timeline_->submitted());
  ContextResource::retire();
}

void Stream::dispose(core::Disposal& disposal) noexcept {
  CUstream raw = timeline_->end();
  if (disposal.intact()) {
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
