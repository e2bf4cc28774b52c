#pragma once

#include "os/machine.hpp"
#include "work/submission.hpp"

/// Copies of pageable memory that are too small to be worth a Transfer.
namespace cleat::work {

inline constexpr std::size_t kLargestSmallCopy = 12 << 10;

/// Whole pages, so that no other library can have pinned them along with memory of its own.
struct alignas(os::kPage) SmallCopy {
  std::array<std::byte, kLargestSmallCopy> bytes;
};

/// The driver puts the bytes among its commands at once, which saves the GPU a trip to host memory.
/// With `initialises`, the buffer's first use on another stream will wait for this copy.
void upload_small(Handle stream, const detail::Range& device, const SmallCopy& host,
                  bool initialises);

/// Waits for the data. Returns false, having copied nothing, if staging memory is at its limit.
bool download_small(Handle stream, const detail::Range& device, void* host);

inline constexpr const char* kPageableCopy = "A copy of pageable memory";

}  // namespace cleat::work
