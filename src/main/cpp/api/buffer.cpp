#include "api/access.hpp"
#include "work/allocation.hpp"
#include "work/copies.hpp"
#include "work/watch.hpp"

namespace cleat {
namespace {

void copy_when_idle(const detail::Range& range, void* host, bool to_host) {
  work::synchronize(range.handle);
  work::copy_pinned(range, host, to_host);
}

}  // namespace

detail::Range detail::slice(const Range& range, std::size_t offset, std::size_t length) {
  memory::check_range(offset, length, range.size);
  return {range.handle, range.offset + offset, length};
}

void PinnedSpan::put(std::size_t offset, std::span<const std::byte> from) const {
  copy_when_idle(detail::slice(range_, offset, from.size()), const_cast<std::byte*>(from.data()),
                 false);
}

void PinnedSpan::get(std::size_t offset, std::span<std::byte> to) const {
  copy_when_idle(detail::slice(range_, offset, to.size()), to.data(), true);
}

std::span<std::byte> PinnedSpan::bytes() const {
  const CUdeviceptr address = work::use_pinned(range_.handle)->locate(range_.offset, range_.size);
  return {reinterpret_cast<std::byte*>(address), range_.size};
}

}  // namespace cleat
