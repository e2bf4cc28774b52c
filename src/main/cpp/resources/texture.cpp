// Textures and surfaces as arguments, and the functions of cleat/c/texture.h.
#include "resources/texture.hpp"

#include "binary/image_use.hpp"
#include "memory/array_shape.hpp"
#include "memory/texture_object.hpp"
#include "resources/sampling.hpp"
#include "util/c_result.hpp"

namespace cleat::resources {
namespace {

namespace image_use = binary::image_use;
using memory::TextureKey;

/// 1D and 2D texture instructions read each other's arrays. In any other mismatch, a kernel reads
/// zeros and its writes are dropped.
std::uint16_t coordinates_that_work(const memory::Region& region, const cleat_texture& texture,
                                    bool is_surface) {
  const memory::DriverArray* array = region.array();
  if (array == nullptr) return texture.row_pitch == 0 ? image_use::kFetch : image_use::k2d;
  switch (array->shape.layout) {
    case CLEAT_ARRAY_3D:
      return image_use::k3d;
    case CLEAT_ARRAY_LAYERED_1D:
      return image_use::kLayered1d;
    case CLEAT_ARRAY_LAYERED_2D:
      return image_use::kLayered2d;
    default:
      if (!is_surface) return image_use::k1d | image_use::k2d;
      return array->shape.layout == CLEAT_ARRAY_1D ? image_use::k1d : image_use::k2d;
  }
}

const char* coordinates_name(std::uint16_t use) noexcept {
  if (use & image_use::k3d) return "3D";
  if (use & image_use::k2d) return "2D";
  if (use & image_use::k1d) return "1D";
  if (use & image_use::kLayered2d) return "layered 2D";
  if (use & image_use::kLayered1d) return "layered 1D";
  return use & image_use::kFetch ? "linear" : "cubemap";
}

[[noreturn, gnu::cold]] void refuse_use(const Kernel& kernel, const cleat_value& value,
                                        const std::string& used_as, const std::string& given) {
  kernel.refuse("uses parameter " + std::to_string(value.parameter) + " (counting from 0) as a " +
                used_as + ", and was given " + given);
}

/// `use` may hold several uses, as for a struct. One that fits is enough.
void check_use(const Kernel& kernel, const cleat_value& value, std::uint16_t use,
               const memory::Region& region, const cleat_texture& texture) {
  const bool is_surface = value.kind == CLEAT_VALUE_SURFACE;
  if ((use & (is_surface ? image_use::kSurface : image_use::kTexture)) == 0) {
    refuse_use(kernel, value, is_surface ? "texture" : "surface",
               is_surface ? "a surface" : "a texture");
  }
  if ((use & coordinates_that_work(region, texture, is_surface)) == 0) {
    const memory::DriverArray* array = region.array();
    refuse_use(kernel, value,
               std::string(coordinates_name(use)) + (is_surface ? " surface" : " texture"),
               array != nullptr
                   ? "one of " + std::string(memory::layout_name(array->shape.layout)) +
                         (use & image_use::kFetch ? ". tex1Dfetch reads only a plain buffer"
                                                  : ". Name the layout when allocating the array")
               : texture.row_pitch == 0 ? "one of a plain buffer, which only tex1Dfetch reads"
                                        : "one of rows, which only tex2D reads");
  }
  if (is_surface) return;
  const cleat_texel_format& format = format_of(region, texture);
  const bool as_floats = is_read_as_floats(format, texture.sampler);
  if ((use & (as_floats ? image_use::kReadsFloats : image_use::kReadsIntegers)) == 0) {
    refuse_use(kernel, value, as_floats ? "texture of integers" : "texture of floats",
               "one that reads " + memory::format_name(format) +
                   (as_floats ? " as floats" : " as integers, without normalised values"));
  }
}

bool is_read_as_one_row(const memory::Region& region, std::uint16_t use) noexcept {
  if (use != 0) return (use & (image_use::k2d | image_use::k3d | image_use::kLayered2d)) == 0;
  const memory::DriverArray* array = region.array();
  return array != nullptr &&
         (array->shape.layout == CLEAT_ARRAY_1D || array->shape.layout == CLEAT_ARRAY_LAYERED_1D);
}

std::uint64_t create_object(const memory::Region& region, const cleat_span& span,
                            const TextureKey& key) {
  lifetime::DriverContext& context = region.context();
  const lifetime::DriverCallScope enter(context);
  CUtexObject id = 0;
  if (key.kind == TextureKey::Kind::surface) {
    const CUDA_RESOURCE_DESC described = describe_surface(region, span);
    CLEAT_CHECK(context, cuSurfObjectCreate, &id, &described);
    return id;
  }
  DriverTexture described = describe_texture(region, span, key.texture);
  // The hardware reads a line along its upper edge, where a filter would take half of the border.
  if (key.kind == TextureKey::Kind::texture_of_one_row) {
    described.sampling.addressMode[1] = CU_TR_ADDRESS_MODE_CLAMP;
  }
  CLEAT_CHECK(context, cuTexObjectCreate, &id, &described.memory, &described.sampling, nullptr);
  return id;
}

[[gnu::noinline]] std::uint64_t add_object(submit::Operation& operation, memory::Region& region,
                                           const cleat_span& span, const TextureKey& key) {
  auto object = lifetime::make<memory::TextureObject>(operation.stream().shared(), key,
                                                      create_object(region, span, key));
  const std::uint64_t id = object->id();
  region.forbid_reuse();
  if (!region.textures().add(*object)) operation.keep(std::move(object));
  return id;
}

}  // namespace

std::uint64_t bind_texture(submit::Operation& operation, memory::Region& region,
                           const Kernel& kernel, const cleat_value& value) {
  const std::uint16_t use = kernel.parameters()[value.parameter].type.image_use;
  const cleat_span& span = value.span;
  TextureKey key{TextureKey::Kind::surface, span.offset, span.size, {}};
  memory::Access access = memory::Access::read;
  if (value.kind == CLEAT_VALUE_TEXTURE) {
    key.kind = is_read_as_one_row(region, use) ? TextureKey::Kind::texture_of_one_row
                                               : TextureKey::Kind::texture;
    key.texture = *reinterpret_cast<const cleat_texture*>(value.bits);
  } else if (use == 0 || (use & image_use::kSurfaceStore) != 0) {
    access = memory::Access::write;
    if (use != 0 && value.struct_size == 0) submit::refuse_read_only_target(span);
  }
  const memory::TextureObject* known = region.textures().find(key);
  const std::uint64_t id =
      known != nullptr ? known->id() : add_object(operation, region, span, key);
  if (use != 0) check_use(kernel, value, use, region, key.texture);
  if (region.array() == nullptr) {
    operation.order(region, span, access);
  } else {
    operation.order(region, {{0, region.size}, submit::access_to(span, access)});
  }
  return id;
}

CLEAT_API cleat_result cleat_texture_check(cleat_span memory, const cleat_texture* texture) {
  return util::guarded(
      [&] { describe_texture(*CallGuard<memory::Region>(memory.buffer), memory, *texture); });
}

CLEAT_API cleat_result cleat_surface_check(cleat_span array) {
  return util::guarded([&] { describe_surface(*CallGuard<memory::Region>(array.buffer), array); });
}

}  // namespace cleat::resources
