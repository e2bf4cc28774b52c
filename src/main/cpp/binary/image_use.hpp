#pragma once

#include <cstdint>

/// What a kernel's code does with a parameter as a texture or a surface.
namespace cleat::binary::image_use {

/// The instruction.
inline constexpr std::uint16_t kReadsFloats = 1 << 3;
inline constexpr std::uint16_t kReadsIntegers = 1 << 4;
inline constexpr std::uint16_t kSurfaceLoad = 1 << 5;
inline constexpr std::uint16_t kSurfaceStore = 1 << 6;
inline constexpr std::uint16_t kTexture = kReadsFloats | kReadsIntegers;
inline constexpr std::uint16_t kSurface = kSurfaceLoad | kSurfaceStore;

/// Its coordinates. kFetch is tex1Dfetch, and kOther a cubemap or the like.
inline constexpr std::uint16_t kFetch = 1 << 7;
inline constexpr std::uint16_t k1d = 1 << 8;
inline constexpr std::uint16_t k2d = 1 << 9;
inline constexpr std::uint16_t k3d = 1 << 10;
inline constexpr std::uint16_t kLayered1d = 1 << 11;
inline constexpr std::uint16_t kLayered2d = 1 << 12;
inline constexpr std::uint16_t kOther = 1 << 13;

/// The other bits are VariableUse's own.
inline constexpr std::uint16_t kAll = (1 << 14) - (1 << 3);

}  // namespace cleat::binary::image_use
