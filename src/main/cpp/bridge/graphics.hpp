#pragma once

#include <cstdint>

/// OpenGL objects. The conventions of bridge.hpp hold.
