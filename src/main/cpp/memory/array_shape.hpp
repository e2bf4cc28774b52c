#pragma once

#include <cuda.h>

#include <string>

#include "cleat/c/array.h"
#include "memory/box.hpp"

namespace cleat::memory {

/// Throws std::invalid_argument unless it is a format of texels.
std::size_t texel_size(const cleat_texel_format& format);

/// As "UINT8" or "FLOAT32x4".
std::string format_name(const cleat_texel_format& format);

/// As "a 3D array".
const char* layout_name(std::int32_t layout) noexcept;

/// An array as the driver makes it.
struct ArrayShape : cleat_array_shape {
  /// Throws std::invalid_argument, with the limit, unless the device can have such an array.
  static ArrayShape checked(const cleat_array_shape& wanted, CUdevice device);
  /// For an array that other code has made.
  static ArrayShape of(const CUDA_ARRAY3D_DESCRIPTOR& descriptor);

  CUDA_ARRAY3D_DESCRIPTOR descriptor() const noexcept;

  /// All its texels.
  Box box(CUarray array = nullptr) const;

  /// About what it takes of the device. The hardware stores texels in tiles, so a thin array takes
  /// many times its size.
  std::size_t footprint() const;

  /// As "32768x1x1".
  std::string surface_limit(CUdevice device) const;

  bool operator==(const ArrayShape& other) const noexcept;

  /// Surfaces have smaller limits than textures.
  bool allows_surface = true;
};

struct DriverArray {
  CUarray raw;
  ArrayShape shape;
};

}  // namespace cleat::memory
