#pragma once

#include "cleat/c/texture.h"
#include "memory/region.hpp"

/// What the driver is told of a texture or a surface. The driver takes many that the hardware then
/// reads as something else, so these refuse them, with std::invalid_argument.
namespace cleat::resources {

struct DriverTexture {
  CUDA_RESOURCE_DESC memory;
  CUDA_TEXTURE_DESC sampling;
};

DriverTexture describe_texture(const memory::Region& region, const cleat_span& span,
                               const cleat_texture& texture);
CUDA_RESOURCE_DESC describe_surface(const memory::Region& region, const cleat_span& span);

/// The format of the array, or the one that is given for a buffer.
const cleat_texel_format& format_of(const memory::Region& region,
                                    const cleat_texture& texture) noexcept;

bool is_read_as_floats(const cleat_texel_format& format, const cleat_sampler& sampler) noexcept;

}  // namespace cleat::resources
