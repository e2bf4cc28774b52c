#include "memory/array_shape.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "driver/device.hpp"

namespace cleat::memory {
namespace {

struct ChannelType {
  std::int32_t type;
  std::size_t bytes;
  const char* name;
};

constexpr ChannelType kChannelTypes[] = {
    {CLEAT_TEXEL_UINT8, 1, "UINT8"},     {CLEAT_TEXEL_INT8, 1, "INT8"},
    {CLEAT_TEXEL_UINT16, 2, "UINT16"},   {CLEAT_TEXEL_INT16, 2, "INT16"},
    {CLEAT_TEXEL_UINT32, 4, "UINT32"},   {CLEAT_TEXEL_INT32, 4, "INT32"},
    {CLEAT_TEXEL_FLOAT16, 2, "FLOAT16"}, {CLEAT_TEXEL_FLOAT32, 4, "FLOAT32"}};

const ChannelType& channel_type(std::int32_t type) {
  const auto* found = std::ranges::find(kChannelTypes, type, &ChannelType::type);
  if (found != std::end(kChannelTypes)) return *found;
  throw std::invalid_argument("Cleat knows no type of texel " + std::to_string(type) + ".");
}

/// The attribute that limits each axis, or 0 for an axis that is missing.
using AxisLimits = std::array<int, 3>;

struct Layout {
  const char* name;
  AxisLimits texture;
  AxisLimits surface;
};

#define CLEAT_MOST(what) CU_DEVICE_ATTRIBUTE_MAXIMUM_##what
constexpr Layout kLayouts[] = {
    {"a 1D array", {CLEAT_MOST(TEXTURE1D_WIDTH)}, {CLEAT_MOST(SURFACE1D_WIDTH)}},
    {"a 2D array",
     {CLEAT_MOST(TEXTURE2D_WIDTH), CLEAT_MOST(TEXTURE2D_HEIGHT)},
     {CLEAT_MOST(SURFACE2D_WIDTH), CLEAT_MOST(SURFACE2D_HEIGHT)}},
    {"a 3D array",
     {CLEAT_MOST(TEXTURE3D_WIDTH), CLEAT_MOST(TEXTURE3D_HEIGHT), CLEAT_MOST(TEXTURE3D_DEPTH)},
     {CLEAT_MOST(SURFACE3D_WIDTH), CLEAT_MOST(SURFACE3D_HEIGHT), CLEAT_MOST(SURFACE3D_DEPTH)}},
    {"a layered 1D array",
     {CLEAT_MOST(TEXTURE1D_LAYERED_WIDTH), 0, CLEAT_MOST(TEXTURE1D_LAYERED_LAYERS)},
     {CLEAT_MOST(SURFACE1D_LAYERED_WIDTH), 0, CLEAT_MOST(SURFACE1D_LAYERED_LAYERS)}},
    {"a layered 2D array",
     {CLEAT_MOST(TEXTURE2D_LAYERED_WIDTH), CLEAT_MOST(TEXTURE2D_LAYERED_HEIGHT),
      CLEAT_MOST(TEXTURE2D_LAYERED_LAYERS)},
     {CLEAT_MOST(SURFACE2D_LAYERED_WIDTH), CLEAT_MOST(SURFACE2D_LAYERED_HEIGHT),
      CLEAT_MOST(SURFACE2D_LAYERED_LAYERS)}}};
#undef CLEAT_MOST

using Extent = std::array<int, 3>;

Extent limits_of(const AxisLimits& attributes, CUdevice device) {
  Extent limits{};
  std::ranges::transform(attributes, limits.begin(), [device](int attribute) {
    return attribute == 0 ? 1 : driver::device_attribute(device, attribute);
  });
  return limits;
}

bool is_within(const Extent& extent, const Extent& limits) {
  return std::ranges::equal(extent, limits,
                            [](int each, int limit) { return each > 0 && each <= limit; });
}

std::string extent_text(const Extent& extent) {
  return std::to_string(extent[0]) + "x" + std::to_string(extent[1]) + "x" +
         std::to_string(extent[2]);
}

}  // namespace

std::size_t texel_size(const cleat_texel_format& format) {
  const std::int32_t channels = format.channels;
  if (channels != 1 && channels != 2 && channels != 4) {
    throw std::invalid_argument("A texel has 1, 2 or 4 channels, and not " +
                                std::to_string(channels) +
                                (channels == 3 ? ". Pad each texel to four." : "."));
  }
  return channel_type(format.type).bytes * channels;
}

std::string format_name(const cleat_texel_format& format) {
  return channel_type(format.type).name +
         (format.channels == 1 ? "" : "x" + std::to_string(format.channels));
}

const char* layout_name(std::int32_t layout) noexcept { return kLayouts[layout].name; }

ArrayShape ArrayShape::checked(const cleat_array_shape& wanted, CUdevice device) {
  texel_size(wanted.format);
  if (wanted.layout < 0 || wanted.layout >= std::ssize(kLayouts)) {
    throw std::invalid_argument("There is no layout " + std::to_string(wanted.layout) + ".");
  }
  const Layout& layout = kLayouts[wanted.layout];
  const Extent extent{wanted.width, wanted.height, wanted.depth};
  if (const Extent limits = limits_of(layout.texture, device); !is_within(extent, limits)) {
    throw std::invalid_argument("The device allows " + std::string(layout.name) +
                                " from 1x1x1 to " + extent_text(limits) + " texels, and not " +
                                extent_text(extent) + ".");
  }
  return {wanted, is_within(extent, limits_of(layout.surface, device))};
}

ArrayShape ArrayShape::of(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  const auto axis = [](std::size_t extent) { return std::max(std::int32_t(extent), 1); };
  const cleat_texel_format format{descriptor.Format, std::int32_t(descriptor.NumChannels)};
  texel_size(format);
  return {{format, descriptor.Depth > 0 ? CLEAT_ARRAY_3D : CLEAT_ARRAY_2D, axis(descriptor.Width),
           axis(descriptor.Height), axis(descriptor.Depth)}};
}

CUDA_ARRAY3D_DESCRIPTOR ArrayShape::descriptor() const noexcept {
  const AxisLimits& axes = kLayouts[layout].texture;
  const bool layered = layout == CLEAT_ARRAY_LAYERED_1D || layout == CLEAT_ARRAY_LAYERED_2D;
  return {
      std::size_t(width),
      axes[1] == 0 ? 0 : std::size_t(height),
      axes[2] == 0 ? 0 : std::size_t(depth),
      static_cast<CUarray_format>(format.type),
      unsigned(format.channels),
      (layered ? CUDA_ARRAY3D_LAYERED : 0U) | (allows_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0U)};
}

Box ArrayShape::box(CUarray array) const {
  return {.row_bytes = width * texel_size(format),
          .rows = std::size_t(height),
          .planes = std::size_t(depth),
          .array = array};
}

/// These tiles give what an H100 reported for a dozen shapes.
std::size_t ArrayShape::footprint() const {
  const auto tiled = [](std::size_t extent, std::size_t least, std::size_t most) {
    const std::size_t tile = std::clamp(std::bit_ceil(extent), least, most);
    return (extent + tile - 1) / tile * tile;
  };
  const bool is_3d = layout == CLEAT_ARRAY_3D;
  return tiled(box().row_bytes, 64, 64) * tiled(height, 8, is_3d ? 8 : 128) *
         tiled(depth, 1, is_3d ? 16 : 1);
}

std::string ArrayShape::surface_limit(CUdevice device) const {
  return extent_text(limits_of(kLayouts[layout].surface, device));
}

bool ArrayShape::operator==(const ArrayShape& other) const noexcept {
  return std::memcmp(static_cast<const cleat_array_shape*>(this),
                     static_cast<const cleat_array_shape*>(&other), sizeof(cleat_array_shape)) == 0;
}

}  // namespace cleat::memory
