#pragma once

#include <span>

#include "cleat/launch_config.hpp"
#include "work/module.hpp"

namespace cleat::work {

/// Up to eight bytes of one argument. A struct is several of these.
struct Value {
  std::uint16_t parameter;
  std::uint16_t parameter_size;
  std::uint16_t offset;
  std::uint16_t size;

  /// If it is set, the value is the address `bits` bytes into this buffer.
  Handle buffer;
  std::uint64_t bits;
};

/// Checks the launch against the kernel and queues it. `values` are in the order of their
/// parameters.
void launch(Handle stream, Handle module, KernelInfo* kernel, const LaunchConfig& config,
            std::span<const Value> values);

}  // namespace cleat::work
