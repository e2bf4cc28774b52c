#pragma once

#include <initializer_list>

#include "cleat/handle.hpp"

namespace cleat::inline CLEAT_RELEASE_NAMESPACE {

/// What one texel holds: 1, 2 or 4 channels of one type.
struct TexelFormat {
  enum Type : std::int32_t {
    uint8 = CLEAT_TEXEL_UINT8,
    int8 = CLEAT_TEXEL_INT8,
    uint16 = CLEAT_TEXEL_UINT16,
    int16 = CLEAT_TEXEL_INT16,
    uint32 = CLEAT_TEXEL_UINT32,
    int32 = CLEAT_TEXEL_INT32,
    float16 = CLEAT_TEXEL_FLOAT16,
    float32 = CLEAT_TEXEL_FLOAT32
  };

  // NOLINTNEXTLINE(google-explicit-constructor): a type alone is a format of one channel.
  constexpr TexelFormat(Type type, int channels = 1) noexcept : type(type), channels(channels) {}

  /// In bytes.
  std::size_t size() const { return detail::check(cleat_texel_size({type, channels})); }
  bool operator==(const TexelFormat&) const = default;

  Type type;
  int channels;
};

/// What lies past an edge. Wrapping and mirroring need normalised coordinates.
enum class AddressMode : std::int32_t {
  clamp = CLEAT_ADDRESS_CLAMP,
  wrap = CLEAT_ADDRESS_WRAP,
  mirror = CLEAT_ADDRESS_MIRROR,
  border = CLEAT_ADDRESS_BORDER
};

/// How a kernel reads a texture. It starts with unnormalised coordinates and clamped edges.
class Sampler {
 public:
  static Sampler nearest() noexcept { return {}; }
  static Sampler linear() noexcept { return nearest().with_flag(CLEAT_SAMPLER_LINEAR); }

  /// Coordinates run from 0 to 1.
  Sampler normalized_coordinates() const noexcept {
    return with_flag(CLEAT_SAMPLER_NORMALIZED_COORDINATES);
  }

  /// Integers of 8 or 16 bits are read as floats from 0 to 1, or if signed from -1 to 1.
  Sampler normalized_values() const noexcept { return with_flag(CLEAT_SAMPLER_NORMALIZED_VALUES); }

  Sampler with_address_mode(AddressMode all) const noexcept {
    return with_address_mode(all, all, all);
  }
  Sampler with_address_mode(AddressMode x, AddressMode y, AddressMode z) const noexcept {
    Sampler changed = *this;
    std::int32_t* mode = changed.raw_.address_modes;
    for (const AddressMode each : {x, y, z}) *mode++ = static_cast<std::int32_t>(each);
    return changed;
  }

  /// What the kernel reads past a border. Unless an axis has AddressMode::border, all three get it.
  Sampler with_border_color(double red, double green, double blue, double alpha) const noexcept {
    bool has_border = false;
    for (const std::int32_t mode : raw_.address_modes) has_border |= mode == CLEAT_ADDRESS_BORDER;
    Sampler changed = has_border ? *this : with_address_mode(AddressMode::border);
    double* channel = changed.raw_.border_color;
    for (const double each : {red, green, blue, alpha}) *channel++ = each;
    return changed;
  }

 private:
  friend class Texture;
  Sampler() = default;

  Sampler with_flag(std::int32_t flag) const noexcept {
    Sampler changed = *this;
    changed.raw_.flags |= flag;
    return changed;
  }

  cleat_sampler raw_{};
};

/// A view that a kernel takes as a cudaTextureObject_t. It owns nothing.
class Texture {
 private:
  friend detail::Access;

  Texture(const cleat_span& memory, const Sampler& sampler, const cleat_texture& layout = {})
      : span_(memory), texture_(layout) {
    texture_.sampler = sampler.raw_;
    detail::check(cleat_texture_check(span_, &texture_));
  }

  cleat_value value(std::uint16_t parameter) const noexcept {
    return cleat_texture_value(parameter, span_, &texture_);
  }

  cleat_span span_;
  cleat_texture texture_;
};

/// A view that a kernel takes as a cudaSurfaceObject_t. It owns nothing.
class Surface {
 private:
  friend detail::Access;

  explicit Surface(const cleat_span& array) : span_(array) {
    detail::check(cleat_surface_check(span_));
  }

  cleat_value value(std::uint16_t parameter) const noexcept {
    return cleat_surface_value(parameter, span_);
  }

  cleat_span span_;
};

}  // namespace cleat::inline CLEAT_RELEASE_NAMESPACE
