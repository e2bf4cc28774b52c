#include "api/access.hpp"
#include "cleat/shared.hpp"
#include "work/borrow.hpp"
#include "work/foreign.hpp"

namespace cleat {
namespace {

void* address_in(const detail::Owner& borrow, const detail::Range& range) {
  const CUdeviceptr start = core::Use<work::Borrow>(borrow.get())->address_of(range.handle);
  return reinterpret_cast<void*>(start + range.offset);
}

detail::Range shared(const detail::Range& range) {
  return {work::share_region(range.handle), range.offset, range.size};
}

}  // namespace

using detail::Access;

Borrow Stream::borrow_list(std::span<const detail::Handle> buffers) const {
  return Access::make<Borrow>(work::open_borrow(owner_.get(), buffers));
}

Borrow::~Borrow() {
  // A forked child refuses every handle.
  if (driver::gate_state() == driver::GateState::forked) return;
  core::Use<work::Borrow>(owner_.get())->leave();
}

CUstream_st* Borrow::stream() const { return core::Use<work::Borrow>(owner_.get())->raw_stream(); }

void* Borrow::locate(const DeviceSpan& buffer) const {
  return address_in(owner_, Access::range(buffer));
}

void* Borrow::locate(const PinnedSpan& buffer) const {
  return address_in(owner_, Access::range(buffer));
}

DeviceBuffer detail::share_device_buffer(const Range& range) {
  return Access::make<DeviceBuffer>(shared(range));
}

PinnedBuffer detail::share_pinned_buffer(const Range& range) {
  return Access::make<PinnedBuffer>(shared(range));
}

Stream detail::share_stream(const Range& range) {
  return Access::make<Stream>(work::share_stream(range.handle));
}

}  // namespace cleat
