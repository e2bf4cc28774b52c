#pragma once

#include "memory/transfer.hpp"
#include "submit/operation.hpp"

/// Copies of pageable memory that are too small to be worth a Transfer. They too pass through
/// staging memory, since the driver does not promise when an asynchronous copy touches pageable
/// memory, nor that it returns at once. Each returns false, having copied nothing, if staging
/// memory is at its limit.
namespace cleat::submit {

inline constexpr std::size_t kLargestSmallCopy = 12 << 10;

/// Has read `host` when it returns. With `initialises`, the buffer's first use on another stream
/// will wait for this copy.
bool upload_small(Handle stream, const Operand& device, const void* host, bool initialises);

/// Waits for the data.
bool download_small(Handle stream, const Operand& device, void* host);

/// What a copy of pageable memory does to its other side.
inline memory::Access access_for(memory::Transfer::Direction direction) noexcept {
  return direction == memory::Transfer::Direction::upload ? memory::Access::write
                                                          : memory::Access::read;
}

}  // namespace cleat::submit
