// tex, tld4 and txq.
#include "sim/ptx/image_access.hpp"

namespace cleat::sim::ptx {
namespace {

template <class Coordinate, class Read>
void read_texture(Warp& warp, const Instruction& in, Mask lanes, Read read) {
  const ImageAccess& access = image_access_of(warp, in);
  each_image_object(warp, in, lanes, [&](unsigned lane, const Sampler& sampler) {
    const auto word = [&](Operand from) { return static_cast<u32>(warp.read(from, lane)); };
    TexturePoint<Coordinate> point{.layer = word(access.layer)};
    for (unsigned axis = 0; axis < access.dimensions; ++axis) {
      point.coordinates[axis] = std::bit_cast<Coordinate>(word(access.coordinates[axis]));
      point.offsets[axis] = static_cast<s32>(word(access.offsets[axis]));
    }
    // The result's type converts nothing. The object alone decides what the bits mean.
    const Channels result = read(sampler, point);
    for (unsigned at = 0; at < result.size(); ++at) warp.write(access.values[at], lane, result[at]);
  });
}

void run_sample(Warp& warp, const Instruction& in, Mask lanes) {
  read_texture<float>(warp, in, lanes, [](auto& sampler, auto& at) { return sampler.sample(at); });
}

void run_fetch(Warp& warp, const Instruction& in, Mask lanes) {
  read_texture<s32>(warp, in, lanes, [](auto& sampler, auto& at) { return sampler.fetch(at); });
}

void run_gather(Warp& warp, const Instruction& in, Mask lanes) {
  read_texture<float>(warp, in, lanes,
                      [&](auto& sampler, auto& at) { return sampler.gather(at, in.mode); });
}

/// `first_optional` is the place of the offsets, which a depth to compare with may follow.
void decode_texel_offsets(Builder& builder, std::size_t first_optional, ImageAccess& access) {
  if (builder.term_count() == first_optional) return;
  const Term& offsets = builder.term(first_optional);
  if (offsets.kind != Term::kList || builder.term_count() > first_optional + 1) {
    throw Unsupported{"a depth comparison"};
  }
  const auto items = vector_items(builder, offsets, access.dimensions);
  for (unsigned axis = 0; axis < access.dimensions; ++axis) {
    access.offsets[axis] = builder.source(items[axis], kU32);
  }
}

void decode_texture_read(Builder& builder, bool gathers) {
  Opcode& opcode = builder.opcode();
  const Type result_type = opcode.type(0);
  const Type coordinate_type = opcode.type(1);
  if (!opcode.take("v4") || result_type.bits != 32 || coordinate_type.bits != 32) {
    throw Unsupported{};
  }
  const bool fetches = !coordinate_type.is_float();
  const auto channel = gathers ? opcode.take_one({"r", "g", "b", "a"}) : 0;
  // No array has mipmaps, so a level or two gradients choose nothing.
  const unsigned level_terms = opcode.take_one({"base", "level", "grad"}).value_or(0);
  ImageAccess access = decode_image_address(builder, builder.term(1), coordinate_type);
  if (!channel || (gathers && (fetches || access.dimensions != 2))) throw Unsupported{};
  if (fetches && access.dimensions == 1 && !access.layer) access.layout = Image::Layout::kLinear;
  decode_texel_offsets(builder, 2 + level_terms, access);

  const Term& results = builder.term(0);
  const bool has_predicate = results.items.size() == 2 && results.items[0].kind == Term::kList;
  const auto values = vector_items(builder, has_predicate ? results.items[0] : results, 4);
  for (unsigned at = 0; at < 4; ++at) {
    access.values[at] = builder.destination(values[at], result_type);
  }
  const Handler handler = gathers ? run_gather : fetches ? run_fetch : run_sample;
  emit_image_access(builder, handler, access).mode = *channel;
  if (!has_predicate) return;
  // It says whether the texels are resident, as all are outside a sparse array.
  builder.copy(builder.destination(results.items[1], kPredicateType),
               builder.constant(1, kPredicateType));
}

}  // namespace

bool decode_texture(Builder& builder) {
  const std::string_view name = builder.opcode().name();
  if (!listed("tex tld4 txq", name)) return false;
  if (name == "txq") {
    decode_image_query(builder, false);
  } else {
    decode_texture_read(builder, name == "tld4");
  }
  return true;
}

}  // namespace cleat::sim::ptx
