#pragma once

#include <cfenv>
#include <optional>
#include <string_view>

#include "sim/ptx/code.hpp"

/// Floating-point formats. A `long double` holds any of their values, and any integer, exactly.
namespace cleat::sim::ptx {

/// The type that PTX calls `name`, such as "u32", if the simulator has it.
std::optional<Type> type_named(std::string_view name);

/// `bits` is a number of `type`, which is not a pair.
double to_real(u64 bits, Type type);

/// Rounds in the thread's current mode. A NaN becomes the one that a GPU makes.
u64 from_real(long double value, Type type);

inline u64 sign_bit(Type type) { return u64{1} << (type.bits - 1); }

/// A subnormal number becomes a zero of the same sign.
u64 flushed(u64 bits, Type type);

/// Applies an instruction's .sat, .relu and .ftz to its result.
u64 finished(u64 bits, Type type, const Instruction& in);

/// Sets the thread's rounding mode for a while. It is round-to-nearest outside such a scope.
class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding)
      : changed_(rounding != Rounding::kNearest && rounding != Rounding::kAway) {
    if (!changed_) return;
    std::fesetround(rounding == Rounding::kZero   ? FE_TOWARDZERO
                    : rounding == Rounding::kDown ? FE_DOWNWARD
                                                  : FE_UPWARD);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope() {
    if (changed_) std::fesetround(FE_TONEAREST);
  }

 private:
  bool changed_;
};

}  // namespace cleat::sim::ptx
