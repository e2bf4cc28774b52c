#pragma once

#include <cstdint>

/// Memory and streams that other code made, and objects that it shares. The conventions of bridge.hpp hold.
