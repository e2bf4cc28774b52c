#pragma once

#include <cstdint>

/// Run-time compilation and profiler ranges. The conventions of bridge.hpp hold.
