#pragma once

#include <optional>

#include "work/context.hpp"

namespace cleat::work {

/// Allocates from a context, or device memory from a stream or capture. Returns 0 when memory is
/// short, without waiting.
Handle try_allocate(Handle source, std::size_t size, memory::Place place);

/// The same, but waits: for `patience`, or without one briefly and only while closed memory is on
/// its way back. Then it throws OutOfMemory.
Handle allocate(Handle source, std::size_t size, memory::Place place,
                std::optional<core::Nanos> patience = {});

/// What the pool behind a source of memory has taken from the system since anyone last asked.
std::optional<memory::Pool::Growth> pool_growth(Handle source, memory::Place place);

/// Keeps pinned memory mapped and unshared. Closing a context does not close it.
class View final : public core::Object {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::view);
  static constexpr const char* kNoun = "view";

  explicit View(memory::Block& block) noexcept
      : Object(core::Kind::view), block_(core::hold(block)) {}

  CUdeviceptr address() const noexcept { return block_->address; }

 private:
  const Hold<memory::Block> block_;
};

/// Opens a pinned buffer for the host.
Use<memory::Block> use_pinned(Handle pinned);

}  // namespace cleat::work
