#include "work/closing.hpp"

#include "work/gl_registration.hpp"

namespace cleat::work {
namespace {

/// After this many driver errors, the closing thread leaves the rest to the reaper.
constexpr int kMostClosingFailures = 8;

/// A stream cannot finish while its own callback waits for it. The driver refuses this call there.
bool in_callback() {
  const core::OpenPass pass;
  CUcontext current = nullptr;
  return driver::cu.cuCtxGetCurrent(&current) == CUDA_ERROR_NOT_PERMITTED;
}

}  // namespace

Handle close_context(Handle context) {
  Hold<Closing> closing;
  core::OwnerId id = 0;
  try {
    const Use<Context> open(context);
    closing = core::make<Closing>(*open);
    if (!core::HandleTable::close(context)) return 0;
    open->stop_caching();
    id = open->id();
  } catch (const StateError&) {
    return 0;
  } catch (const Unavailable&) {
    return 0;
  }
  core::HandleTable::close_all(id);
  return core::HandleTable::publish(std::move(closing), 0);
}

Closing::Closing(const Context& context)
    : Object(core::Kind::closing),
      id_(context.id()),
      stream_count_(context.stream_count()),
      domain_(context.domain_ref()) {}

bool Closing::done() {
  if (driver::gate_state() != driver::GateState::open) return true;
  const std::unique_lock lock(stepping_, std::try_to_lock);
  try {
    return lock && (in_callback() || step());
  } catch (const Error& error) {
    core::log_failed_release(error);
    return ++failures_ >= kMostClosingFailures;
  }
}

bool Closing::step() {
  // A call in flight can add an object behind a scan and leave ahead of it, but not behind two.
  while (quiet_scans_ < 2) {
    quiet_scans_ = core::HandleTable::close_all(id_) ? quiet_scans_ + 1 : 0;
    if (quiet_scans_ == 0) return false;
  }
  if (const memory::DomainRef domain = given_back_ ? nullptr : domain_.lock()) {
    if (!domain->collect() || *stream_count_ > 0) return false;
    carry_out_gl_releases(GlPatience::if_idle);
    // Disposing of one thing can release another.
    if (!domain->collect() || !domain->collect()) return false;
    if (domain.use_count() > 1) domain->trim(0);
  }
  given_back_ = true;
  return memory::end_unused_domains();
}

}  // namespace cleat::work
