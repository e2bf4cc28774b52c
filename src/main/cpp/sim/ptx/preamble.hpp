#pragma once

#include "sim/ptx/lexer.hpp"

namespace cleat::sim::ptx {

/// The simulated device's compute capability, as in sm_90.
inline constexpr unsigned kArchitecture = 90;

/// Reads .version, .target and .address_size. Throws Failure if the device or a driver of this
/// version could not run the module.
void read_preamble(Lexer& lexer, int driver_version);

}  // namespace cleat::sim::ptx
