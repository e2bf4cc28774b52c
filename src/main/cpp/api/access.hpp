#pragma once

#include "cleat/cleat.hpp"
#include "work/module.hpp"

namespace cleat::detail {

struct Access {
  template <typename T, typename... Arguments>
  static T make(const Arguments&... arguments) noexcept {
    return T(arguments...);
  }

  template <typename T>
  static Handle handle(const T& object) noexcept {
    return object.owner_.get();
  }

  static const Range& range(const DeviceSpan& span) noexcept { return span.range_; }
  static const Range& range(const PinnedSpan& span) noexcept { return span.range_; }

  static Handle module(const Kernel& kernel) noexcept { return kernel.module_; }

  /// Valid only while the kernel's module is in use.
  static work::KernelInfo* info(const Kernel& kernel) noexcept {
    return static_cast<work::KernelInfo*>(kernel.token_);
  }
};

}  // namespace cleat::detail
