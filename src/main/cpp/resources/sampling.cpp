#include "resources/sampling.hpp"

#include <bit>
#include <cmath>
#include <sstream>

#include "driver/device.hpp"
#include "memory/array_shape.hpp"
#include "submit/operand.hpp"

namespace cleat::resources {
namespace {

[[noreturn]] void refuse_texture(const std::string& reason) {
  throw std::invalid_argument(reason + ".");
}

bool holds_floats(const cleat_texel_format& format) noexcept {
  return format.type == CLEAT_TEXEL_FLOAT16 || format.type == CLEAT_TEXEL_FLOAT32;
}

int channel_bits(const cleat_texel_format& format) {
  return int(8 * memory::texel_size({format.type, 1}));
}

bool has_flag(const cleat_sampler& sampler, std::int32_t flag) noexcept {
  return (sampler.flags & flag) != 0;
}

/// The hardware takes the border of a texture of integers as the bits of an integer, and quietly
/// cuts any border to what a texel can hold.
float border_channel(double value, const cleat_texel_format& format, const cleat_sampler& sampler) {
  const bool is_signed = format.type >= CLEAT_TEXEL_INT8;
  const bool is_whole = !is_read_as_floats(format, sampler);
  double most = 1;
  double least = is_signed ? -1 : 0;
  if (holds_floats(format)) {
    if (!std::isfinite(value)) return float(value);
    most = format.type == CLEAT_TEXEL_FLOAT16 ? 65504 : std::numeric_limits<float>::max();
    least = -most;
  } else if (is_whole) {
    most = std::ldexp(1, channel_bits(format) - (is_signed ? 1 : 0)) - 1;
    least = is_signed ? -most - 1 : 0;
  }
  if (!(value >= least && value <= most) || (is_whole && value != std::trunc(value))) {
    std::ostringstream reason;
    reason.precision(10);
    reason << "The border colour has " << value << ", and this texture of "
           << memory::format_name(format) << " gives " << (is_whole ? "integers" : "numbers")
           << " from " << least << " to " << most;
    refuse_texture(reason.str());
  }
  return is_whole ? std::bit_cast<float>(std::uint32_t(std::int64_t(value))) : float(value);
}

CUaddress_mode address_mode(std::int32_t mode, const cleat_sampler& sampler) {
  if (mode == CLEAT_ADDRESS_CLAMP) return CU_TR_ADDRESS_MODE_CLAMP;
  if (mode == CLEAT_ADDRESS_BORDER) return CU_TR_ADDRESS_MODE_BORDER;
  if (mode != CLEAT_ADDRESS_WRAP && mode != CLEAT_ADDRESS_MIRROR) {
    refuse_texture("There is no address mode " + std::to_string(mode));
  }
  if (!has_flag(sampler, CLEAT_SAMPLER_NORMALIZED_COORDINATES)) {
    refuse_texture("The device wraps and mirrors only normalised coordinates");
  }
  return mode == CLEAT_ADDRESS_WRAP ? CU_TR_ADDRESS_MODE_WRAP : CU_TR_ADDRESS_MODE_MIRROR;
}

CUDA_TEXTURE_DESC describe_sampler(const cleat_sampler& sampler, const cleat_texel_format& format) {
  if (sampler.flags < 0 || sampler.flags >= 2 * CLEAT_SAMPLER_NORMALIZED_VALUES) {
    refuse_texture("The sampler has an unknown flag");
  }
  const bool can_normalise = !holds_floats(format) && channel_bits(format) < 32;
  if (has_flag(sampler, CLEAT_SAMPLER_NORMALIZED_VALUES) && !can_normalise) {
    refuse_texture("Only integers of 8 or 16 bits have normalised values, and the texels are " +
                   memory::format_name(format));
  }
  const bool is_linear = has_flag(sampler, CLEAT_SAMPLER_LINEAR);
  const bool as_floats = is_read_as_floats(format, sampler);
  if (is_linear && !as_floats) {
    refuse_texture("A linear filter cannot blend " + memory::format_name(format) +
                   " texels that are read as integers. " +
                   (can_normalise ? "Read normalised values" : "Store floats") +
                   ", or take the nearest texel");
  }
  CUDA_TEXTURE_DESC described{};
  for (int axis = 0; axis < 3; ++axis) {
    described.addressMode[axis] = address_mode(sampler.address_modes[axis], sampler);
  }
  for (int channel = 0; channel < format.channels; ++channel) {
    described.borderColor[channel] = border_channel(sampler.border_color[channel], format, sampler);
  }
  described.filterMode = is_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  if (!as_floats) described.flags |= CU_TRSF_READ_AS_INTEGER;
  if (has_flag(sampler, CLEAT_SAMPLER_NORMALIZED_COORDINATES)) {
    described.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  }
  return described;
}

CUDA_RESOURCE_DESC describe_array(const memory::Region& region, const cleat_span& span) {
  if (span.offset != 0 || std::cmp_not_equal(span.size, region.size)) {
    refuse_texture("A texture or a surface is of a whole array");
  }
  CUDA_RESOURCE_DESC described{CU_RESOURCE_TYPE_ARRAY};
  described.res.array.hArray = region.array()->raw;
  return described;
}

void require_multiple(const char* what, std::size_t bytes, std::size_t step) {
  if (bytes % step == 0) return;
  refuse_texture(std::string("A texture's ") + what + " must be a multiple of " +
                 std::to_string(step) + " bytes, and this one is " + std::to_string(bytes % step) +
                 " past one");
}

void require_within(const char* what, std::int64_t count, std::size_t most) {
  if (count > 0 && std::cmp_less_equal(count, most)) return;
  refuse_texture("The device allows such a texture from 1 to " + std::to_string(most) + " " + what +
                 ", and not " + std::to_string(count));
}

CUDA_RESOURCE_DESC describe_buffer(const memory::Region& region, const cleat_span& span,
                                   const cleat_texture& texture) {
  lifetime::DriverContext& context = region.context();
  const auto limit = [&](CUdevice_attribute attribute) -> std::size_t {
    return driver::device_attribute(context.device(), attribute);
  };
  if (region.in_host_memory()) refuse_texture("A texture needs device or managed memory");
  const CUdeviceptr start = region.locate(span.offset, span.size);
  const auto texel = std::int64_t(memory::texel_size(texture.format));
  const auto format = static_cast<CUarray_format>(texture.format.type);
  const auto channels = unsigned(texture.format.channels);
  require_multiple("address", start, limit(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT));

  if (texture.row_pitch == 0) {
    const cleat_sampler& sampler = texture.sampler;
    if ((sampler.flags & ~CLEAT_SAMPLER_NORMALIZED_VALUES) != 0 ||
        sampler.address_modes[0] != CLEAT_ADDRESS_CLAMP) {
      refuse_texture(
          "A texture of a plain buffer is read by index, with no filter, normalised coordinates or "
          "address mode. For those, use an array or rows");
    }
    require_multiple("size", span.size, texel);
    std::size_t most = 0;
    const lifetime::DriverCallScope enter(context);
    CLEAT_CHECK(context, cuDeviceGetTexture1DLinearMaxWidth, &most, format, channels,
                context.device());
    require_within("texels", span.size / texel, most);
    CUDA_RESOURCE_DESC described{CU_RESOURCE_TYPE_LINEAR};
    described.res.linear = {start, format, channels, std::size_t(span.size)};
    return described;
  }
  require_multiple("row", texture.row_bytes, texel);
  require_within("texels in a row", texture.row_bytes / texel,
                 limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH));
  require_within("rows", texture.rows, limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT));
  require_within("bytes of pitch", texture.row_pitch,
                 limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH));
  require_multiple("pitch", texture.row_pitch, limit(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT));
  if (texture.row_pitch < texture.row_bytes) refuse_texture("The pitch is less than a row");
  memory::check_range(0, (texture.rows - 1) * texture.row_pitch + texture.row_bytes, span.size);
  CUDA_RESOURCE_DESC described{CU_RESOURCE_TYPE_PITCH2D};
  described.res.pitch2D = {start,
                           format,
                           channels,
                           std::size_t(texture.row_bytes / texel),
                           std::size_t(texture.rows),
                           std::size_t(texture.row_pitch)};
  return described;
}

}  // namespace

const cleat_texel_format& format_of(const memory::Region& region,
                                    const cleat_texture& texture) noexcept {
  const memory::DriverArray* array = region.array();
  return array != nullptr ? array->shape.format : texture.format;
}

bool is_read_as_floats(const cleat_texel_format& format, const cleat_sampler& sampler) noexcept {
  return holds_floats(format) || has_flag(sampler, CLEAT_SAMPLER_NORMALIZED_VALUES);
}

DriverTexture describe_texture(const memory::Region& region, const cleat_span& span,
                               const cleat_texture& texture) {
  submit::require_buffer(span);
  return {region.array() != nullptr ? describe_array(region, span)
                                    : describe_buffer(region, span, texture),
          describe_sampler(texture.sampler, format_of(region, texture))};
}

CUDA_RESOURCE_DESC describe_surface(const memory::Region& region, const cleat_span& span) {
  submit::require_buffer(span);
  if (region.array() == nullptr) refuse_texture("A surface needs an array");
  const memory::ArrayShape& shape = region.array()->shape;
  if (!shape.allows_surface && region.has_fixed_lifetime()) {
    refuse_texture("The driver gives no surface of an OpenGL texture in this format");
  }
  if (!shape.allows_surface) {
    refuse_texture("The device allows the surface of " +
                   std::string(memory::layout_name(shape.layout)) + " " +
                   shape.surface_limit(region.context().device()) + " texels at most");
  }
  return describe_array(region, span);
}

}  // namespace cleat::resources
