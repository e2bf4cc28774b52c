#pragma once

#include "sim/driver/allocation.hpp"
#include "sim/driver/transfer.hpp"
#include "sim/ptx/image.hpp"

namespace cleat::sim {

/// An array, or one level of a mapped OpenGL texture. It is stored row after row.
struct Array : Object {
  using Handle = CUarray;
  static constexpr Kind kKind = Kind::kArray;

  Array(const CUDA_ARRAY3D_DESCRIPTOR& descriptor, AllocationPtr memory);

  void end() override { free_now(memory); }

  /// As it was asked for, with 0 for a dimension that it lacks.
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
  ptx::Image image;
  AllocationPtr memory;
};

/// Refuses a format that is invalid or not simulated.
ptx::TexelFormat texel_format(const CUarray_format& format, unsigned channels);

/// One side of a copy of `shape`. Refuses a box that is not inside the array.
Side array_side(CUarray handle, Corner corner, Shape shape);

}  // namespace cleat::sim
