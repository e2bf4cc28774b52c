// suld.b, sust.b and suq. The first coordinate counts bytes, whatever the array's format.
#include <cuda.h>

#include <algorithm>

#include "sim/ptx/image_access.hpp"

namespace cleat::sim::ptx {
namespace {

/// What an access outside the surface does.
enum class Boundary : std::uint8_t { kTrap, kClamp, kZero };

/// Where a lane's access of `size` bytes goes, or null if it is to be dropped.
std::byte* surface_place(Warp& warp, const Instruction& in, unsigned lane, const Image& image,
                         s64 size) {
  const ImageAccess& access = image_access_of(warp, in);
  std::array<s64, 3> at{};
  for (unsigned axis = 0; axis < access.dimensions; ++axis) {
    at[axis] = static_cast<s32>(warp.read(access.coordinates[axis], lane));
  }
  if (access.layer) at[2] = static_cast<s64>(warp.read(access.layer, lane));
  const auto row_bytes = static_cast<s64>(image.row_bytes());
  const auto refuse = [&](int status, const char* kind, const std::string& why) {
    warp.fault(status, in, lane,
               kind + (" surface access of " + std::to_string(size)) + " bytes at byte " +
                   std::to_string(at[0]) + " of row " + std::to_string(at[1]) + " of plane " +
                   std::to_string(at[2]) + ", " + why);
  };
  if (at[0] % size != 0) {
    refuse(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned", "which is not a multiple of that size");
  }
  const std::array<s64, 3> last = {(row_bytes / size - 1) * size, image.size[1] - 1,
                                   image.size[2] - 1};
  const auto boundary = static_cast<Boundary>(in.mode);
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (boundary == Boundary::kTrap) {
      refuse(CUDA_ERROR_ILLEGAL_ADDRESS, "illegal",
             "outside an array of " + std::to_string(row_bytes) + " bytes by " +
                 std::to_string(image.size[1]) + " by " + std::to_string(image.size[2]));
    }
    if (boundary == Boundary::kZero || last[axis] < 0) return nullptr;
    at[axis] = std::clamp<s64>(at[axis], 0, last[axis]);
  }
  return image.row(at[1], at[2]) + at[0];
}

// Accesses are atomic on the host, as those of ld and st are. One that is wider than a texel may
// be unaligned there, since rows are not padded, and then goes byte by byte.

template <class T>
u64 load_surface_element(const std::byte* place) {
  if (reinterpret_cast<u64>(place) % sizeof(T) == 0) {
    return __atomic_load_n(reinterpret_cast<const T*>(place), __ATOMIC_RELAXED);
  }
  u64 value = 0;
  for (unsigned at = 0; at < sizeof(T); ++at) {
    value |=
        u64{__atomic_load_n(reinterpret_cast<const std::uint8_t*>(place) + at, __ATOMIC_RELAXED)}
        << 8 * at;
  }
  return value;
}

template <class T>
void store_surface_element(std::byte* place, u64 value) {
  if (reinterpret_cast<u64>(place) % sizeof(T) == 0) {
    __atomic_store_n(reinterpret_cast<T*>(place), static_cast<T>(value), __ATOMIC_RELAXED);
    return;
  }
  for (unsigned at = 0; at < sizeof(T); ++at) {
    __atomic_store_n(reinterpret_cast<std::uint8_t*>(place) + at,
                     static_cast<std::uint8_t>(value >> 8 * at), __ATOMIC_RELAXED);
  }
}

template <class T, bool kStores>
void run_surface_access(Warp& warp, const Instruction& in, Mask lanes) {
  if (in.ordered) warp.note_poll();
  const auto& values = image_access_of(warp, in).values;
  const auto count = std::ranges::count_if(values, [](Operand value) { return bool{value}; });
  each_image_object(warp, in, lanes, [&](unsigned lane, const Sampler& sampler) {
    std::byte* place = surface_place(warp, in, lane, sampler.object().image, count * sizeof(T));
    for (unsigned at = 0; at < count; ++at) {
      if constexpr (!kStores) {
        warp.write(values[at], lane,
                   place == nullptr ? 0 : load_surface_element<T>(place + at * sizeof(T)));
      } else if (place != nullptr) {
        store_surface_element<T>(place + at * sizeof(T), warp.read(values[at], lane));
      }
    }
  });
}

template <bool kStores>
void decode_surface_access(Builder& builder) {
  Opcode& opcode = builder.opcode();
  if (!opcode.take("b")) throw Unsupported{};
  const Type type = opcode.type();
  if (type.kind != Type::kBits) builder.reject("the type must be .b8, .b16, .b32 or .b64");
  const unsigned count = 1 << opcode.take_one({"v1", "v2", "v4"}).value_or(0);
  const unsigned boundary = opcode.take_one({"trap", "clamp", "zero"}).value_or(0);
  const bool ordered = opcode.take_one({"cg", "cv"}).has_value();
  opcode.take_one({"ca", "cs", "wb", "wt"});
  builder.expect_terms(2);
  ImageAccess access = decode_image_address(builder, builder.term(kStores ? 0 : 1), kU32);
  access.is_surface = true;
  const auto values = vector_items(builder, builder.term(kStores ? 1 : 0), count);
  if (values.size() != count) builder.reject("the vector has a wrong length");
  for (unsigned at = 0; at < count; ++at) {
    access.values[at] =
        kStores ? builder.source(values[at], type) : builder.destination(values[at], type);
  }
  const Handler handler = type.bits == 8    ? run_surface_access<std::uint8_t, kStores>
                          : type.bits == 16 ? run_surface_access<std::uint16_t, kStores>
                          : type.bits == 32 ? run_surface_access<u32, kStores>
                                            : run_surface_access<u64, kStores>;
  Instruction& added = emit_image_access(builder, handler, access);
  added.mode = boundary;
  added.ordered = ordered && !kStores;
}

}  // namespace

bool decode_surface(Builder& builder) {
  const std::string_view name = builder.opcode().name();
  if (name == "suld") {
    decode_surface_access<false>(builder);
  } else if (name == "sust") {
    decode_surface_access<true>(builder);
  } else if (name == "suq") {
    decode_image_query(builder, true);
  } else {
    return false;
  }
  return true;
}

}  // namespace cleat::sim::ptx
