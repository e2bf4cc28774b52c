#pragma once

#include <cstdint>

/// What the doctor finds. The conventions of bridge.hpp hold.
