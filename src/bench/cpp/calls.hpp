#pragma once

#include <functional>
#include <vector>

/// A short call of the CUDA runtime, ready to be timed.
struct Call {
  const char* figure;
  /// Makes the call a number of times, waits for the device, and returns the nanoseconds of each.
  std::function<double()> time;
};

struct Calls {
  /// The cudaGetDevice that they are bound to, which tells whose library they use.
  void* get_device;
  std::vector<Call> each;
};

/// Sets the calls up, lends them to `use`, and checks what they did.
extern "C" [[gnu::visibility("default")]] void with_calls(
    const std::function<void(const Calls&)>& use);
