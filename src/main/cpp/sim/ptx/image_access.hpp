#pragma once

#include "sim/ptx/builder.hpp"
#include "sim/ptx/warp.hpp"

/// What the texture and the surface instructions share.
namespace cleat::sim::ptx {

/// Takes the opcode's geometry, and decodes `[object, {coordinates}]`.
ImageAccess decode_image_address(Builder& builder, const Term& address, Type coordinate_type);

/// The elements of a vector, or a scalar as the only one. There must be at least `least`.
std::span<const Term> vector_items(const Builder& builder, const Term& term, std::size_t least);

/// Appends an instruction whose operands are `access`.
Instruction& emit_image_access(Builder& builder, Handler handler, const ImageAccess& access);

/// Decodes txq or suq.
void decode_image_query(Builder& builder, bool is_surface);

inline const ImageAccess& image_access_of(const Warp& warp, const Instruction& in) {
  return warp.grid().module.image_accesses[in.target];
}

/// The object that a lane names. Faults unless it is live, and of the kind that `in` needs.
const Sampler& image_object_of(Warp& warp, const Instruction& in, unsigned lane);

/// Calls `visit(lane, sampler)`, and looks up the object only when it changes.
template <class Visit>
void each_image_object(Warp& warp, const Instruction& in, Mask lanes, Visit visit) {
  const Operand object = image_access_of(warp, in).object;
  const Sampler* sampler = nullptr;
  u64 handle = 0;
  each_lane(lanes, [&](unsigned lane) {
    const u64 previous = std::exchange(handle, warp.read(object, lane));
    if (sampler == nullptr || handle != previous) sampler = &image_object_of(warp, in, lane);
    visit(lane, *sampler);
  });
}

}  // namespace cleat::sim::ptx
