#pragma once

#include <cstddef>

namespace cleat::doctor {

/// Opens a context, runs a kernel on data that it has uploaded, checks the result, and closes the
/// context. Returns the device's free bytes meanwhile, or throws what went wrong.
std::size_t self_test(int device);

}  // namespace cleat::doctor
