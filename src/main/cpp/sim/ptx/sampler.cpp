#include "sim/ptx/sampler.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::sim::ptx {
namespace {

/// The index of a texel that lies in the border.
constexpr s64 kInBorder = -1;

/// A position has one more bit of fraction than a weight, so that the weight can be rounded.
constexpr int kPositionBits = kWeightBits + 1;

/// Any float beyond this is an even whole number, and outside any image that can be sampled.
constexpr float kFarCoordinate = 0x1p24F;

/// A normalised coordinate is rounded down to this many bits of fraction. An H100 kept 21 with up
/// to 1,000 texels, and 22 with 30,001. The step is put where 21 cannot tell all weights apart.
int normalized_bits(u32 size) { return size <= 1U << (21 - kWeightBits) ? 21 : 22; }

bool repeats(AddressMode mode) {
  return mode == AddressMode::kWrap || mode == AddressMode::kMirror;
}

s64 floor_of(double value) {
  const auto whole = static_cast<s64>(value);
  return whole - (static_cast<double>(whole) > value ? 1 : 0);
}

s64 modulo(s64 value, s64 period) { return (value % period + period) % period; }

/// The part `fraction` of a weight, rounded to the nearest.
int share_of(int weight, int fraction) {
  return (weight * fraction + kWholeWeight / 2) >> kWeightBits;
}

}  // namespace

Sampler::Sampler(const ImageObject& object)
    : object_(object),
      reader_(TexelReader::of(object.image.format, object.sampling.as_integers)),
      border_(reader_.store(object.sampling.border)) {
  for (AddressMode& mode : object_.sampling.address_modes) {
    if (repeats(mode) && !object.sampling.normalized_coordinates) mode = AddressMode::kClamp;
  }
  // These have no second axis, and so no border above them for a sample to blend with.
  if (object.image.layout == Image::Layout::kRowLayers) {
    object_.sampling.address_modes[1] = AddressMode::kClamp;
  }
}

/// In texels from the image's edge, with kPositionBits of fraction.
s64 Sampler::position(const TexturePoint<float>& point, unsigned axis) const {
  float coordinate = point.coordinates[axis];
  if (std::isnan(coordinate) || std::abs(coordinate) < 0x1p-126F) {
    coordinate = 0;
  } else if (std::abs(coordinate) > kFarCoordinate) {
    const bool periodic = repeats(object_.sampling.address_modes[axis]);
    coordinate = periodic ? 0 : std::copysign(kFarCoordinate, coordinate);
  }
  const s64 offset = s64{point.offsets[axis]} << kPositionBits;
  if (!object_.sampling.normalized_coordinates) {
    return floor_of(double{coordinate} * (1 << kPositionBits)) + offset;
  }
  const u32 size = object_.image.size[axis];
  const int bits = normalized_bits(size);
  // Two products, since the coordinate times the size may not fit with all of its fraction.
  const s64 fixed = floor_of(double{coordinate} * (1 << bits));
  const s64 whole = (fixed >> bits) * size;
  const s64 fraction = (fixed & ((1 << bits) - 1)) * size;
  return (whole << kPositionBits) + (fraction >> (bits - kPositionBits)) + offset;
}

s64 Sampler::texel_index(s64 index, unsigned axis) const {
  const s64 size = object_.image.size[axis];
  if (index >= 0 && index < size) return index;
  switch (object_.sampling.address_modes[axis]) {
    case AddressMode::kWrap:
      return modulo(index, size);
    case AddressMode::kMirror:
      index = modulo(index, 2 * size);
      return std::min(index, 2 * size - 1 - index);
    case AddressMode::kClamp:
      return index < 0 ? 0 : size - 1;
    default:
      return kInBorder;
  }
}

Sampler::Neighbours Sampler::neighbours(const TexturePoint<float>& point, unsigned axis) const {
  const s64 from_first_centre = ((position(point, axis) + 1) >> 1) - kWholeWeight / 2;
  const s64 lower = from_first_centre >> kWeightBits;
  Neighbours result{{texel_index(lower, axis), texel_index(lower + 1, axis)},
                    static_cast<int>(from_first_centre & (kWholeWeight - 1))};
  // Clamping moves the point itself, which changes how the other axes' weights round.
  const bool clamped = object_.sampling.address_modes[axis] == AddressMode::kClamp &&
                       result.index[0] == result.index[1];
  if (clamped) result.upper_weight = 0;
  return result;
}

s64 Sampler::layer_index(u32 layer) const { return std::min(layer, object_.image.size[2] - 1); }

const std::byte* Sampler::texel(s64 x, s64 y, s64 z) const {
  if (x == kInBorder || y == kInBorder || z == kInBorder) return border_.bytes.data();
  return object_.image.row(y, z) + x * object_.image.format.bytes();
}

/// A plane's weight is split between its two columns, and then each column's between its rows.
/// Ties go to the first texel and to the last.
Quad Sampler::quad(const Neighbours& x, const Neighbours& y, s64 z, int weight) const {
  const int right = share_of(weight, x.upper_weight);
  const int left = weight - right;
  const int first = share_of(left, kWholeWeight - y.upper_weight);
  const int last = share_of(right, y.upper_weight);
  return {{{texel(x.index[0], y.index[0], z), first},
           {texel(x.index[1], y.index[0], z), right - last},
           {texel(x.index[0], y.index[1], z), left - first},
           {texel(x.index[1], y.index[1], z), last}}};
}

Channels Sampler::sample(const TexturePoint<float>& point) const {
  const bool volume = object_.image.layout == Image::Layout::kVolume;
  const unsigned channels = object_.image.format.channels;
  if (!object_.sampling.linear) {
    const auto nearest = [&](unsigned axis) {
      return texel_index(position(point, axis) >> kPositionBits, axis);
    };
    const s64 z = volume ? nearest(2) : layer_index(point.layer);
    return reader_.read(texel(nearest(0), nearest(1), z), channels);
  }
  const Neighbours x = neighbours(point, 0);
  const Neighbours y = neighbours(point, 1);
  if (!volume) {
    const std::array<Quad, 1> plane = {quad(x, y, layer_index(point.layer), kWholeWeight)};
    return reader_.blend(plane, channels);
  }
  const Neighbours z = neighbours(point, 2);
  const std::array planes = {quad(x, y, z.index[0], kWholeWeight - z.upper_weight),
                             quad(x, y, z.index[1], z.upper_weight)};
  return reader_.blend(planes, channels);
}

Channels Sampler::gather(const TexturePoint<float>& point, unsigned channel) const {
  const Quad taps =
      quad(neighbours(point, 0), neighbours(point, 1), layer_index(point.layer), kWholeWeight);
  const auto value = [&](unsigned tap) {
    return reader_.read(taps[tap].texel, object_.image.format.channels)[channel];
  };
  return {value(2), value(3), value(1), value(0)};
}

Channels Sampler::fetch(const TexturePoint<s32>& point) const {
  std::array<s64, 3> index{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    index[axis] =
        s64{point.coordinates[axis]} + point.offsets[axis] + (axis == 2 ? point.layer : 0);
    if (index[axis] < 0 || index[axis] >= object_.image.size[axis]) return {};
  }
  return reader_.read(texel(index[0], index[1], index[2]), object_.image.format.channels);
}

}  // namespace cleat::sim::ptx
