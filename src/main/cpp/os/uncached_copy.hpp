#pragma once

#include <cstddef>

namespace cleat::os {

/// memcpy for bytes that a device will read next. They bypass the processor's caches, from which
/// the device would have to fetch them line by line, and are visible to it on return.
void uncached_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;

}  // namespace cleat::os
