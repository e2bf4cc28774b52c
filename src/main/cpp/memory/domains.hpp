#pragma once

#include <memory>

#include "memory/domain.hpp"

/// The process's domains, and the reaper's work on them. Ending one calls the driver and takes tens
/// of milliseconds, so letting go of the last reference does not: the reaper ends it, or a caller
/// of end_unused_domains().
namespace cleat::memory {

/// Keeps a domain from ending.
using DomainRef = std::shared_ptr<Domain>;

/// The domain of the device's primary context, or a new isolated one.
DomainRef open_domain(CUdevice device, bool isolated);

/// Ends the domains that nobody refers to. Returns whether none of them is left, another thread
/// being perhaps in the middle of one. With the last domain, the core's threads end.
bool end_unused_domains() noexcept;

}  // namespace cleat::memory
