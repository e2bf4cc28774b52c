#pragma once

#include <cstddef>
#include <string>

#include "cleat/export.hpp"

namespace cleat {

/// A GPU. Asking about one creates no context. Without a usable driver, calls throw Unavailable.
class CLEAT_API Device {
 public:
  static int count();

  explicit Device(int ordinal);

  int ordinal() const noexcept { return ordinal_; }
  std::string name() const;
  std::size_t total_memory() const;

  /// Takes a CUdevice_attribute.
  int attribute(int attribute) const;

 private:
  int ordinal_;
};

}  // namespace cleat
