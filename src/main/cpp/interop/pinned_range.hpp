#pragma once

#include "lifetime/object.hpp"
#include "memory/address_range.hpp"

namespace cleat::interop {

/// Pins host memory that other code owns. Returns 0 at the context's limit, and then has not taken
/// `release_signal`, which may be 0.
Handle try_pin(Handle context, CUdeviceptr address, std::size_t size, bool read_only,
               Handle release_signal);

}  // namespace cleat::interop
