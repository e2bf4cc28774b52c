#include <algorithm>
#include <cmath>

#include "sim/ptx/builder.hpp"
#include "sim/ptx/numbers.hpp"

namespace cleat::sim::ptx {
namespace {

enum ConversionMode : std::uint8_t { kToWholeNumber = 1, kStayFinite = 2 };

long double exact_value(u64 bits, const Instruction& in) {
  const Type type = in.source_type;
  if (type.is_float()) return to_real(in.flush && type == kF32 ? flushed(bits, type) : bits, type);
  return type.is_signed() ? static_cast<long double>(static_cast<s64>(bits))
                          : static_cast<long double>(bits);
}

/// `value` is a whole number or infinite.
u64 clamped(long double value, Type type) {
  const u64 highest = extend(~u64{0}, type.is_signed() ? type.bits - 1 : type.bits, false);
  const s64 lowest = type.is_signed() ? static_cast<s64>(~highest) : 0;
  if (value >= highest) return highest;
  if (value <= lowest) return lowest;
  return value < 0 ? static_cast<s64>(value) : static_cast<u64>(value);
}

/// Only a float's value can have a fraction, so a double holds it.
long double whole(long double value) { return std::nearbyint(static_cast<double>(value)); }

u64 convert_to_integer(const Instruction& in, const Sources& x) {
  if (!in.source_type.is_float()) return in.saturate ? clamped(exact_value(x.a, in), in.type) : x.a;
  const long double value = exact_value(x.a, in);
  if (!std::isnan(value)) return clamped(whole(value), in.type);
  return in.source_type.bits == 64 || in.type.bits == 64 ? sign_bit(in.type) : 0;
}

u64 convert_to_float(const Instruction& in, const Sources& x) {
  const Type type = in.type.element();
  const auto convert = [&](u64 from) {
    const long double value = exact_value(from, in);
    u64 bits = from_real((in.mode & kToWholeNumber) != 0 ? whole(value) : value, type);
    if ((in.mode & kStayFinite) != 0 && std::isinf(to_real(bits, type))) --bits;
    // Here .ftz is about single precision only.
    Instruction rule = in;
    rule.flush = in.flush && type == kF32;
    return finished(bits, type, rule);
  };
  return in.type.pair ? convert(x.a) << 16 | convert(x.b) : convert(x.a);
}

}  // namespace

std::optional<Rounding> take_rounding(Opcode& opcode, std::string_view suffix) {
  for (const auto& [name, rounding] : {std::pair{"rn", Rounding::kNearest},
                                       {"rz", Rounding::kZero},
                                       {"rm", Rounding::kDown},
                                       {"rp", Rounding::kUp}}) {
    if (opcode.take(name + std::string(suffix))) return rounding;
  }
  return std::nullopt;
}

bool decode_conversion(Builder& builder) {
  Opcode& opcode = builder.opcode();
  if (opcode.name() != "cvt") return false;
  Instruction in{.type = opcode.type(0), .source_type = opcode.type(1)};
  const std::optional<Rounding> to_whole = take_rounding(opcode, "i");
  in.rounding = to_whole ? *to_whole : take_rounding(opcode).value_or(Rounding::kNearest);
  in.flush = opcode.take("ftz");
  in.saturate = opcode.take("sat");
  in.relu = opcode.take("relu");
  in.mode = (to_whole ? kToWholeNumber : 0) | (opcode.take("satfinite") ? kStayFinite : 0);
  if (!opcode.exhausted() || opcode.type_count() != 2 || in.source_type.pair ||
      in.type == kPredicateType || in.source_type == kPredicateType) {
    throw Unsupported{};
  }
  builder.expect_terms(in.type.pair ? 3 : 2);
  in.operands = {builder.destination(0, in.type), builder.source(1, in.source_type),
                 in.type.pair ? builder.source(2, in.source_type) : Operand{}};
  in.scalar = in.type.is_float() ? convert_to_float : convert_to_integer;
  builder.compute_statement(in);
  return true;
}

}  // namespace cleat::sim::ptx
