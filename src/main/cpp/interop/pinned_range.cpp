#include "interop/pinned_range.hpp"

#include "interop/external.hpp"
#include "memory/host_registrations.hpp"

namespace cleat::interop {
namespace {

/// The memory is the program's whatever becomes of the context, so the signal never says "lost".
std::shared_ptr<void> signal_when_dropped(lifetime::ReleaseSignal::Signal signal) {
  return {nullptr, [signal = std::move(signal)](void*) {
            if (signal) *signal = lifetime::ReleaseSignal::State::free;
          }};
}

class PinnedRange final : public resources::ContextResource<memory::Region> {
 public:
  PinnedRange(resources::Context& context, const memory::AddressRange& range, bool read_only,
              lifetime::ReleaseSignal::Signal release_signal,
              std::unique_ptr<memory::Charge> charge)
      : ContextResource(context, lifetime::Kind::pinned_range),
        charge_(std::move(charge)),
        registered_(context.shared_ref(), range, read_only,
                    signal_when_dropped(std::move(release_signal))) {
    address = range.begin;
    size = range.end - range.begin;
    share_history(memory::history_of_pinned_ranges());
    charge_->begin_life();
  }

  lifetime::DriverContext& context() const noexcept override { return owner().driver(); }
  std::span<const CUdeviceptr> seams() const noexcept override { return registered_.seams(); }
  void dispose(lifetime::ReleaseScope&) noexcept override { delete this; }

 private:
  void retire() noexcept override {
    registered_.close();
    charge_->end_life();
    ContextResource::retire();
  }

  const std::unique_ptr<memory::Charge> charge_;
  memory::RegisteredRange registered_;
};

}  // namespace

Handle try_pin(Handle context, CUdeviceptr address, std::size_t size, bool read_only,
               Handle release_signal) {
  if (size > 0 && (address == 0 || address + size < address)) {
    throw std::invalid_argument("The memory cannot be pinned: its address is null, or is none.");
  }
  const CallGuard<resources::Context> owner(context);
  auto charge = owner->allocator(memory::MemoryKind::pinned).try_charge(size, size);
  if (!charge) return 0;
  owner->shared().bound_blocking_frees();
  return owner->publish(
      lifetime::make<PinnedRange>(*owner, memory::AddressRange{address, address + size}, read_only,
                                  take_signal(release_signal), std::move(charge)));
}

}  // namespace cleat::interop
