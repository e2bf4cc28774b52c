#pragma once

#include "sim/ptx/texel.hpp"

namespace cleat::sim::ptx {

/// Where a thread reads a texture. Coordinates that its instruction lacks are 0.
template <class Coordinate>
struct TexturePoint {
  std::array<Coordinate, 3> coordinates{};
  std::array<s32, 3> offsets{};  ///< In texels.
  u32 layer = 0;
};

/// Finds the texels around a point and their weights, as an H100 does.
class Sampler {
 public:
  explicit Sampler(const ImageObject& object);

  const ImageObject& object() const { return object_; }

  Channels sample(const TexturePoint<float>& point) const;
  /// One channel of each of the four texels that a linear sample would blend.
  Channels gather(const TexturePoint<float>& point, unsigned channel) const;
  /// Integer coordinates ignore the filter and the address modes. Outside the image all is 0.
  Channels fetch(const TexturePoint<s32>& point) const;

 private:
  /// The two texels that a point lies between on one axis.
  struct Neighbours {
    std::array<s64, 2> index;
    int upper_weight;
  };

  s64 position(const TexturePoint<float>& point, unsigned axis) const;
  s64 texel_index(s64 index, unsigned axis) const;
  Neighbours neighbours(const TexturePoint<float>& point, unsigned axis) const;
  s64 layer_index(u32 layer) const;
  const std::byte* texel(s64 x, s64 y, s64 z) const;
  Quad quad(const Neighbours& x, const Neighbours& y, s64 z, int weight) const;

  ImageObject object_;
  TexelReader reader_;
  TexelBytes border_;
};

}  // namespace cleat::sim::ptx
