#include "work/borrow.hpp"

#include "work/submission.hpp"

namespace cleat::work {

Borrow::Borrow(Handle queue, std::span<const Handle> buffers) : Object(core::Kind::borrow) {
  Submission submission(queue);
  submission.timeline().context().verify();
  for (const Handle buffer : buffers) {
    memory::Region& region = submission.use(buffer);
    if (!submission.same_context(region.context())) {
      submission.refuse_foreign(region.context(), "The buffer");
    }
    regions_.push_back(core::hold(region));
  }
  submission.prepare();
  stream_ = core::hold(submission.stream());
  if (Capture* capture = submission.capture()) capture_ = core::hold(*capture);
  stream_->lend();
}

Borrow::~Borrow() {
  if (!capture_) {
    core::Timeline& timeline = stream_->timeline();
    const core::Ticket ticket = timeline.commit();
    for (const auto& region : regions_) region->uses.note(timeline, ticket);
    const auto is_pinned = [](const auto& region) { return region->pinned(); };
    if (std::any_of(regions_.begin(), regions_.end(), is_pinned)) timeline.mark_before_next();
  }
  stream_->take_back();
}

void Borrow::enter() {
  const core::OpenPass pass;
  core::check(driver::cu.cuCtxGetCurrent(&previous_), "cuCtxGetCurrent");
  core::check(driver::cu.cuCtxSetCurrent(raw_context()), "cuCtxSetCurrent");
}

void Borrow::leave() noexcept {
  if (const driver::Pass pass; pass) CLEAT_GIVE_BACK(cuCtxSetCurrent, previous_);
}

}  // namespace cleat::work
