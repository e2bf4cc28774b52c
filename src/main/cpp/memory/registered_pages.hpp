#pragma once

#include <memory>

#include "memory/source.hpp"

namespace cleat::memory {

/// Pinned memory for a driver that has no pool of it.
std::unique_ptr<MemorySource> make_registered_pages(lifetime::DriverContext& context,
                                                    lifetime::BlockingFrees& frees);

}  // namespace cleat::memory
