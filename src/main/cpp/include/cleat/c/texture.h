#ifndef CLEAT_C_TEXTURE_H
#define CLEAT_C_TEXTURE_H

#include "cleat/c/array.h"

enum {
  /// Blends the texels around a point, where the default takes the nearest.
  CLEAT_SAMPLER_LINEAR = 1,
  /// Coordinates run from 0 to 1, and not from 0 to the extent.
  CLEAT_SAMPLER_NORMALIZED_COORDINATES = 2,
  /// Integers of 8 or 16 bits are read as floats from 0 to 1, or if signed from -1 to 1.
  CLEAT_SAMPLER_NORMALIZED_VALUES = 4
};

/// What lies past an edge. Wrapping and mirroring need normalised coordinates.
enum {
  CLEAT_ADDRESS_CLAMP = 0,
  CLEAT_ADDRESS_WRAP = 1,
  CLEAT_ADDRESS_MIRROR = 2,
  CLEAT_ADDRESS_BORDER = 3
};

/// How a kernel reads a texture. All zeros is the nearest texel, with clamped edges.
typedef struct cleat_sampler {
  int32_t flags;
  int32_t address_modes[3];
  /// The values that the kernel is to read.
  double border_color[4];
} cleat_sampler;

/// A texture is no resource: a launch names some memory, and says how it is read.
typedef struct cleat_texture {
  cleat_sampler sampler;
  /// The rest is for a buffer, and zero for an array.
  cleat_texel_format format;
  /// With a pitch, it is an image of these rows, for tex2D. With 0 it is a line, for tex1Dfetch.
  int64_t row_pitch;
  int64_t row_bytes;
  int64_t rows;
} cleat_texture;

/// These two make the checks of a launch that need no kernel.
CLEAT_API cleat_result cleat_texture_check(cleat_span memory, const cleat_texture* texture);
CLEAT_API cleat_result cleat_surface_check(cleat_span array);

#endif
