#pragma once

#include <cstddef>

#include "cleat/export.hpp"

namespace cleat {

struct Dim3 {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

/// The shape of a launch. One with an empty grid does nothing.
struct CLEAT_API LaunchConfig {
  Dim3 grid;
  Dim3 block;
  unsigned shared_bytes = 0;

  /// Enough blocks of 256 threads to give each item a thread.
  static LaunchConfig covering(std::size_t items);
};

}  // namespace cleat
