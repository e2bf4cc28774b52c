#pragma once

#include <span>

#include "sim/ptx/code.hpp"

/// The values that a texture gives for its texels, alone and blended. NVIDIA documents little of
/// this arithmetic. It was fitted to samples from an H100.
namespace cleat::sim::ptx {

/// The bits of four 32-bit results. Those of channels that the format lacks are 0.
using Channels = std::array<u32, 4>;

/// Room for one texel of any format.
struct alignas(16) TexelBytes {
  std::array<std::byte, 16> bytes{};
};

inline constexpr int kWeightBits = 8;
inline constexpr int kWholeWeight = 1 << kWeightBits;

/// One texel's part in a filtered sample.
struct Tap {
  const std::byte* texel;
  int weight;
};

/// The four taps that lie in one plane.
using Quad = std::array<Tap, 4>;

/// The arithmetic of one format.
struct TexelReader {
  static TexelReader of(const TexelFormat& format, bool as_integers);

  Channels (*read)(const std::byte* texel, unsigned channels);
  /// The weights of all the taps add up to kWholeWeight.
  Channels (*blend)(std::span<const Quad> planes, unsigned channels);
  /// The border colour is stored as a texel, and so loses precision.
  TexelBytes (*store)(const Channels& colour);
};

}  // namespace cleat::sim::ptx
