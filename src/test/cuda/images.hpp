// What the kernels of images.cu and their test agree on.
#pragma once

namespace cleat::varied {

/// The way in which the kernel `read_texture` reads.
enum class Read {
  k1D,
  k2D,
  k3D,
  k1DLayered,
  k2DLayered,
  kFetch,
  kGatherRed,
  kGatherGreen,
  k2DLevel,
  k3DGradient,
  k2DResident,
  k2DOffset,  ///< By kOffsetX and kOffsetY.
  kSize,
};

inline constexpr int kOffsetX = -2;
inline constexpr int kOffsetY = 3;

/// What the kernels `read_surface` and `write_surface` take the surface for.
enum class Geometry { k1D, k2D, k3D, k1DLayered, k2DLayered };

enum class Boundary { kTrap, kClamp, kZero };

/// The last argument of each kernel.
struct ImageArguments {
  unsigned long long object = 0;
  Read read = Read::k1D;
  Geometry geometry = Geometry::k1D;
  Boundary boundary = Boundary::kTrap;
  unsigned access_bytes = 0;
};

}  // namespace cleat::varied
