#include "sim/ptx/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::sim::ptx {
namespace {

int fraction_bits(Type type) {
  if (type.bits == 16) return type.kind == Type::kBrainFloat ? 7 : 10;
  return type.bits == 32 ? 23 : 52;
}

u64 infinity_of(Type type) {
  return (sign_bit(type) - 1) >> fraction_bits(type) << fraction_bits(type);
}

u64 to_half(long double value, Type type) {
  const int fraction = fraction_bits(type);
  const int least_exponent = type.kind == Type::kBrainFloat ? -126 : -14;
  const u64 sign = std::signbit(value) ? sign_bit(type) : 0;
  const u64 infinity = infinity_of(type);
  if (value == 0) return sign;
  if (std::isinf(value)) return sign | infinity;
  const int exponent = std::max(std::ilogb(value), least_exponent);
  const auto steps =
      static_cast<u64>(std::abs(std::llrint(std::ldexp(value, fraction - exponent))));
  // The leading bit of `steps` carries into the exponent field, which is right for subnormals too.
  const u64 magnitude = (static_cast<u64>(exponent - least_exponent) << fraction) + steps;
  if (magnitude < infinity) return sign | magnitude;
  const int mode = std::fegetround();
  const bool outward = mode == FE_TONEAREST || mode == (sign != 0 ? FE_DOWNWARD : FE_UPWARD);
  return sign | (outward ? infinity : infinity - 1);
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  if (name == "pred") return kPredicateType;
  if (name == "f16x2") return Type{Type::kFloat, 32, true};
  if (name == "bf16x2") return Type{Type::kBrainFloat, 32, true};
  if (name == "bf16") return Type{Type::kBrainFloat, 16};
  if (name.empty() || name == "f8") return std::nullopt;
  const std::size_t letter = std::string_view("busf").find(name[0]);
  if (letter == std::string_view::npos) return std::nullopt;
  std::uint8_t bits = 8;
  for (const std::string_view width : {"8", "16", "32", "64"}) {
    if (name.substr(1) == width) return Type{static_cast<Type::Kind>(Type::kBits + letter), bits};
    bits *= 2;
  }
  return std::nullopt;
}

double to_real(u64 bits, Type type) {
  if (type.bits == 64) return std::bit_cast<double>(bits);
  if (type.bits == 32) return std::bit_cast<float>(static_cast<u32>(bits));
  if (type.kind == Type::kBrainFloat) return std::bit_cast<float>(static_cast<u32>(bits << 16));
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const int fraction = static_cast<int>(bits & 1023);
  double magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent != 31) {
    magnitude = std::ldexp(exponent == 0 ? fraction * 2 : fraction + 1024, exponent - 25);
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

u64 from_real(long double value, Type type) {
  if (type.bits == 64) return std::bit_cast<u64>(static_cast<double>(value));
  if (std::isnan(value)) return sign_bit(type) - 1;
  return type.bits == 32 ? std::bit_cast<u32>(static_cast<float>(value)) : to_half(value, type);
}

u64 flushed(u64 bits, Type type) {
  return (bits & infinity_of(type)) == 0 ? bits & sign_bit(type) : bits;
}

u64 finished(u64 bits, Type type, const Instruction& in) {
  if (in.flush) bits = flushed(bits, type);
  if (!in.saturate && !in.relu) return bits;
  const double value = to_real(bits, type);
  if (in.saturate && value > 1) return from_real(1, type);
  return value > 0 || (in.relu && std::isnan(value)) ? bits : 0;
}

}  // namespace cleat::sim::ptx
