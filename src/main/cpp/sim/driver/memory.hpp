#pragma once

#include "sim/driver/allocation.hpp"

/// The steps that allocations and frees outside pools share.
namespace cleat::sim {

/// The current context, for a call that allocates.
std::shared_ptr<Context> context_for_memory();

/// A free needs no current context, but fails with one that is beyond use.
void admit_free();

/// Pool memory is freed without a wait: the caller vouches that its work is over.
void free_when_idle(const AllocationPtr& allocation);

}  // namespace cleat::sim
