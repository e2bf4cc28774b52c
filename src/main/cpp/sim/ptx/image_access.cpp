#include "sim/ptx/image_access.hpp"

#include <cuda.h>

namespace cleat::sim::ptx {
namespace {

/// In the order of Image::Layout.
constexpr std::array kLayoutNames = {"linear memory", "a 1D or 2D image", "a 3D array",
                                     "a 1D layered array", "a 2D layered array"};

enum ImageQuery : std::uint8_t { kWidth, kHeight, kDepth, kLayerCount };

void run_image_query(Warp& warp, const Instruction& in, Mask lanes) {
  const Operand result = image_access_of(warp, in).values[0];
  each_image_object(warp, in, lanes, [&](unsigned lane, const Sampler& sampler) {
    const Image& image = sampler.object().image;
    const bool layered = image.layered();
    const u32 value = in.mode == kLayerCount ? (layered ? image.size[2] : 0)
                      : in.mode == kDepth    ? (layered ? 1 : image.size[2])
                                             : image.size[in.mode];
    warp.write(result, lane, value);
  });
}

Operand decode_image_object(Builder& builder, Term object) {
  // Texture and surface references are variables.
  if (object.kind == Term::kVariable) throw Unsupported{};
  object.bracketed = false;
  return builder.source(object, kU64);
}

}  // namespace

std::span<const Term> vector_items(const Builder& builder, const Term& term, std::size_t least) {
  const std::span<const Term> items =
      term.kind == Term::kList ? std::span(term.items) : std::span(&term, 1);
  if (items.size() < least || items.size() > 4) builder.reject("the vector has a wrong length");
  return items;
}

ImageAccess decode_image_address(Builder& builder, const Term& address, Type coordinate_type) {
  const auto geometry = builder.opcode().take_one({"1d", "2d", "3d", "a1d", "a2d"});
  if (!geometry) throw Unsupported{};
  if (!address.bracketed || address.kind != Term::kList) {
    builder.reject("an object and its coordinates are needed, in brackets");
  }
  if (address.items.size() != 2) throw Unsupported{"a separate sampler"};
  using enum Image::Layout;
  constexpr std::array kLayouts = {kPlane, kPlane, kVolume, kRowLayers, kPlaneLayers};
  const bool layered = *geometry >= 3;
  ImageAccess access{.dimensions = *geometry % 3 + 1, .layout = kLayouts[*geometry]};
  access.object = decode_image_object(builder, address.items[0]);
  const unsigned first = layered ? 1 : 0;
  const auto items = vector_items(builder, address.items[1], first + access.dimensions);
  if (layered) access.layer = builder.source(items[0], kU32);
  for (unsigned axis = 0; axis < access.dimensions; ++axis) {
    access.coordinates[axis] = builder.source(items[first + axis], coordinate_type);
  }
  return access;
}

Instruction& emit_image_access(Builder& builder, Handler handler, const ImageAccess& access) {
  std::vector<ImageAccess>& all = builder.module().image_accesses;
  Instruction& added = builder.emit({.run = handler, .target = static_cast<u32>(all.size())});
  all.push_back(access);
  return added;
}

void decode_image_query(Builder& builder, bool is_surface) {
  const auto query = builder.opcode().take_one({"width", "height", "depth", "array_size"});
  if (!query || !builder.opcode().exhausted()) throw Unsupported{};
  // Driver 580 cannot load a kernel that asks a texture for this.
  if (*query == kLayerCount && !is_surface) throw Unsupported{};
  builder.expect_terms(2);
  const ImageAccess access{.is_surface = is_surface,
                           .object = decode_image_object(builder, builder.term(1)),
                           .values = {builder.destination(0, kU32)}};
  emit_image_access(builder, run_image_query, access).mode = *query;
}

const Sampler& image_object_of(Warp& warp, const Instruction& in, unsigned lane) {
  const ImageAccess& access = image_access_of(warp, in);
  const auto refuse = [&](const std::string& why) {
    warp.fault(CUDA_ERROR_ILLEGAL_ADDRESS, in, lane,
               (access.is_surface ? "illegal surface access: " : "illegal texture access: ") + why);
  };
  const Sampler* sampler = nullptr;
  try {
    sampler = &warp.worker().find_image_object(warp.read(access.object, lane));
  } catch (const Failure& failure) {
    refuse(failure.what());
  }
  // A GPU lets these mistakes pass, and gives nonsense.
  const ImageObject& object = sampler->object();
  if (object.is_surface != access.is_surface) {
    refuse(object.is_surface ? "the object is a surface" : "the object is a texture");
  }
  if (access.layout && object.image.layout != *access.layout) {
    refuse(std::string("the instruction is for ") + kLayoutNames[static_cast<int>(*access.layout)] +
           ", and the object is over " + kLayoutNames[static_cast<int>(object.image.layout)]);
  }
  if (access.is_surface && access.layout == Image::Layout::kPlane &&
      object.image.is_1d_array != (access.dimensions == 1)) {
    refuse(object.image.is_1d_array ? "a 2D instruction is used on a 1D array"
                                    : "a 1D instruction is used on a 2D array");
  }
  return *sampler;
}

}  // namespace cleat::sim::ptx
