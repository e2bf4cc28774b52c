#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/ptx/builder.hpp"
#include "sim/ptx/warp.hpp"

// The commonest instructions again, as loops over all 32 lanes that the compiler turns into AVX2.
// They are many times faster than the general handlers, and a test holds the two together.
// Inactive lanes hold anything, so each must be defined for every input.
namespace cleat::sim::ptx {

#if defined(__x86_64__)
namespace {

/// What a lane of a register holds for a value of type T.
template <class T>
using Stored = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <bool kFlush>
[[gnu::always_inline]] inline u32 maybe_flushed(u32 bits) {
  return kFlush && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
}

template <class T, bool kFlush>
[[gnu::always_inline]] inline T from_lane(Stored<T> bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(maybe_flushed<kFlush>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T, bool kFlush>
[[gnu::always_inline]] inline Stored<T> to_lane(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? 0x7fffffff : maybe_flushed<kFlush>(std::bit_cast<u32>(value));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<u64>(value);
  } else {
    return static_cast<Stored<T>>(value);
  }
}

template <class Operation, bool kFlush, class R, class A, class B, class C>
[[gnu::target("avx2,fma"), gnu::noinline]] void run_vector(Warp& warp, const Instruction& in,
                                                           Mask lanes) {
  const auto* a = warp.row<Stored<A>>(in.operands[1]);
  const auto* b = warp.row<Stored<B>>(in.operands[2]);
  const auto* c = warp.row<Stored<C>>(in.operands[3]);
  auto* to = warp.row<Stored<R>>(in.operands[0]);
  // Two registers are the same or apart, so no lane depends on another.
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (u32 lane = 0; lane < kLanes; ++lane) {
    const R result = Operation{}(from_lane<A, kFlush>(a[lane]),
                                 Operation::kSources > 1 ? from_lane<B, kFlush>(b[lane]) : B{},
                                 Operation::kSources > 2 ? from_lane<C, kFlush>(c[lane]) : C{});
    const Stored<R> chosen = 0 - (Stored<R>{lanes} >> Stored<R>{lane} & 1);
    to[lane] = (to_lane<R, kFlush>(result) & chosen) | (to[lane] & ~chosen);
  }
}

/// The processor's own flush-to-zero decides what is subnormal as a GPU does, before it loses
/// digits.
template <Handler kLoop>
void run_flushing(Warp& warp, const Instruction& in, Mask lanes) {
  constexpr unsigned kFlushToZero = 0x8000;
  const unsigned saved = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(saved | kFlushToZero);
  kLoop(warp, in, lanes);
  __builtin_ia32_ldmxcsr(saved);
}

struct VectorOperation {
  std::string_view opcodes;
  Handler plain;
  Handler flushing;
  std::size_t sources;
  std::array<bool, 4> wide;
};

template <class Lambda, std::size_t kCount>
struct WithSources : Lambda {
  static constexpr std::size_t kSources = kCount;
};

template <std::size_t kSources, class R, class A, class B = A, class C = B, class Lambda>
constexpr VectorOperation vectorised(std::string_view opcodes, Lambda /*lambda*/) {
  using Operation = WithSources<Lambda, kSources>;
  Handler flushing = nullptr;
  if constexpr (std::is_same_v<A, float>)
    flushing = run_flushing<run_vector<Operation, true, R, A, B, C>>;
  return {opcodes,
          run_vector<Operation, false, R, A, B, C>,
          flushing,
          kSources,
          {sizeof(R) == 8, sizeof(A) == 8, sizeof(B) == 8, sizeof(C) == 8}};
}

[[gnu::always_inline]] inline float vector_extreme(float a, float b, bool greatest) {
  const u32 x = std::bit_cast<u32>(a);
  const u32 y = std::bit_cast<u32>(b);
  const float tie = std::bit_cast<float>(greatest ? x & y : x | y);
  const float winner = (greatest ? a > b : a < b) ? a : b;
  return std::isnan(b) ? a : (a == b ? tie : winner);
}

/// Rounds toward zero and saturates; a NaN gives zero.
[[gnu::always_inline]] inline s32 vector_integer(float a) {
  const auto inside = static_cast<s32>(__builtin_fabsf(a) < 0x1p31F ? a : 0);
  return a >= 0x1p31F ? INT32_MAX : (a <= -0x1p31F ? INT32_MIN : inside);
}

[[gnu::always_inline]] inline u32 vector_unsigned(float a) {
  const bool high = a >= 0x1p31F;
  const auto low = static_cast<u32>(vector_integer(high ? a - 0x1p31F : a));
  return high ? low | 0x80000000 : (a > 0 ? low : 0);
}

using u16 = std::uint16_t;
using s16 = std::int16_t;

#define CLEAT_VECTOR(opcodes, sources, value, ...)                                              \
  vectorised<sources, __VA_ARGS__>(opcodes,                                                     \
                                   [](auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) \
                                       __attribute__((always_inline)) { return value; })
#define CLEAT_ORDER(type, T)                            \
  CLEAT_VECTOR("setp.lt." type, 2, a < b, u32, T),      \
      CLEAT_VECTOR("setp.le." type, 2, a <= b, u32, T), \
      CLEAT_VECTOR("setp.gt." type, 2, a > b, u32, T),  \
      CLEAT_VECTOR("setp.ge." type, 2, a >= b, u32, T)
#define CLEAT_WORD(n, U, S)                                                                       \
  CLEAT_VECTOR("copy" n, 1, a, U, U), CLEAT_VECTOR("add.s" n " add.u" n, 2, a + b, U, U),         \
      CLEAT_VECTOR("sub.s" n " sub.u" n, 2, a - b, U, U),                                         \
      CLEAT_VECTOR("mul.lo.s" n " mul.lo.u" n, 2, (a * b), U, U),                                 \
      CLEAT_VECTOR("mad.lo.s" n " mad.lo.u" n, 3, (a * b + c), U, U),                             \
      CLEAT_VECTOR("neg.s" n, 1, 0 - a, U, U), CLEAT_VECTOR("not.b" n, 1, ~a, U, U),              \
      CLEAT_VECTOR("and.b" n, 2, (a & b), U, U), CLEAT_VECTOR("or.b" n, 2, a | b, U, U),          \
      CLEAT_VECTOR("xor.b" n, 2, a ^ b, U, U),                                                    \
      CLEAT_VECTOR("shl.b" n, 2, b < 8 * sizeof a ? a << b % (8 * sizeof a) : 0, U, U, u32),      \
      CLEAT_VECTOR("shr.u" n, 2, b < 8 * sizeof a ? a >> b % (8 * sizeof a) : 0, U, U, u32),      \
      CLEAT_VECTOR("shr.s" n, 2, a >> (b < 8 * sizeof a ? b : u32{8 * sizeof a - 1}), S, S, u32), \
      CLEAT_VECTOR("selp.b" n " selp.u" n " selp.s" n " selp.f" n, 3, c != 0 ? a : b, U, U, U,    \
                   u32),                                                                          \
      CLEAT_VECTOR("setp.eq.s" n " setp.eq.u" n " setp.eq.b" n, 2, a == b, u32, U),               \
      CLEAT_VECTOR("setp.ne.s" n " setp.ne.u" n " setp.ne.b" n, 2, a != b, u32, U),               \
      CLEAT_ORDER("s" n, S), CLEAT_ORDER("u" n, U)
#define CLEAT_REAL(f, T, fma, sqrt)                             \
  CLEAT_VECTOR("add." f " add.rn." f, 2, a + b, T, T),          \
      CLEAT_VECTOR("sub." f " sub.rn." f, 2, a - b, T, T),      \
      CLEAT_VECTOR("mul." f " mul.rn." f, 2, (a * b), T, T),    \
      CLEAT_VECTOR("fma.rn." f, 3, fma(a, b, c), T, T),         \
      CLEAT_VECTOR("div.rn." f " div.full." f, 2, a / b, T, T), \
      CLEAT_VECTOR("sqrt.rn." f " sqrt.approx." f, 1, sqrt(a), T, T), CLEAT_ORDER(f, T)

constexpr VectorOperation kVectorOperations[] = {
    CLEAT_WORD("32", u32, s32),
    CLEAT_WORD("64", u64, s64),
    CLEAT_REAL("f32", float, __builtin_fmaf, __builtin_sqrtf),
    CLEAT_REAL("f64", double, __builtin_fma, __builtin_sqrt),
    CLEAT_VECTOR("and.pred and.b16", 2, (a & b), u32, u32),
    CLEAT_VECTOR("or.pred", 2, a | b, u32, u32),
    CLEAT_VECTOR("xor.pred", 2, a ^ b, u32, u32),
    CLEAT_VECTOR("not.pred", 1, a ^ 1, u32, u32),
    CLEAT_VECTOR("min.s32", 2, a < b ? a : b, s32, s32),
    CLEAT_VECTOR("max.s32", 2, a < b ? b : a, s32, s32),
    CLEAT_VECTOR("min.u32", 2, a < b ? a : b, u32, u32),
    CLEAT_VECTOR("max.u32", 2, a < b ? b : a, u32, u32),
    CLEAT_VECTOR("mul.wide.s32", 2, s64{a} * b, s64, s32),
    CLEAT_VECTOR("mul.wide.u32", 2, u64{a} * b, u64, u32),
    CLEAT_VECTOR("setp.eq.s16", 2, a == b, u32, u16),
    CLEAT_VECTOR("setp.ne.s16", 2, a != b, u32, u16),
    CLEAT_VECTOR("cvt.s64.s32", 1, a, s64, s32),
    CLEAT_VECTOR("cvt.u64.u32", 1, a, u64, u32),
    CLEAT_VECTOR("cvt.u32.u64", 1, static_cast<u32>(a), u32, u64),
    CLEAT_VECTOR("cvt.u32.u16 cvt.u16.u32", 1, a, u32, u16),
    CLEAT_VECTOR("cvt.s32.s16", 1, a, s32, s16),
    CLEAT_VECTOR("cvt.rn.f32.s32", 1, static_cast<float>(a), float, s32),
    CLEAT_VECTOR("cvt.rn.f32.u32", 1, static_cast<float>(a), float, u32),
    CLEAT_VECTOR("cvt.rn.f32.s16", 1, static_cast<float>(a), float, s16),
    CLEAT_VECTOR("cvt.rn.f32.u16", 1, static_cast<float>(a), float, u16),
    CLEAT_VECTOR("cvt.f64.f32", 1, a, double, float),
    CLEAT_VECTOR("cvt.rzi.s32.f32", 1, vector_integer(a), s32, float),
    CLEAT_VECTOR("cvt.rmi.s32.f32", 1, vector_integer(__builtin_floorf(a)), s32, float),
    CLEAT_VECTOR("cvt.rni.s32.f32", 1, vector_integer(__builtin_nearbyintf(a)), s32, float),
    CLEAT_VECTOR("cvt.rzi.u32.f32", 1, vector_unsigned(a), u32, float),
    CLEAT_VECTOR("cvt.rmi.f32.f32", 1, __builtin_floorf(a), float, float),
    CLEAT_VECTOR("cvt.rzi.f32.f32", 1, __builtin_truncf(a), float, float),
    CLEAT_VECTOR("cvt.sat.f32.f32", 1, a > 0 ? (a < 1 ? a : 1) : 0, float, float),
    CLEAT_VECTOR("neg.f32", 1, -a, float, float),
    CLEAT_VECTOR("abs.f32", 1, __builtin_fabsf(a), float, float),
    CLEAT_VECTOR("min.f32", 2, vector_extreme(a, b, false), float, float),
    CLEAT_VECTOR("max.f32", 2, vector_extreme(a, b, true), float, float),
    CLEAT_VECTOR("rcp.rn.f32 rcp.approx.f32", 1, 1 / a, float, float),
    CLEAT_VECTOR("rsqrt.approx.f32", 1, static_cast<float>(1 / __builtin_sqrt(a)), float, float),
    CLEAT_VECTOR("setp.eq.f32", 2, a == b, u32, float),
    CLEAT_VECTOR("setp.neu.f32", 2, a != b, u32, float),
    CLEAT_VECTOR("setp.ltu.f32", 2, !(a >= b), u32, float),
    CLEAT_VECTOR("setp.leu.f32", 2, !(a > b), u32, float),
    CLEAT_VECTOR("setp.gtu.f32", 2, !(a <= b), u32, float),
    CLEAT_VECTOR("setp.geu.f32", 2, !(a < b), u32, float),
};
#undef CLEAT_REAL
#undef CLEAT_WORD
#undef CLEAT_ORDER
#undef CLEAT_VECTOR

}  // namespace

Handler vector_handler(std::string_view opcode, const Instruction& instruction) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return nullptr;
  std::string key(opcode);
  if (const std::size_t at = key.find(".ftz."); at != std::string::npos) key.erase(at, 4);
  for (const VectorOperation& operation : kVectorOperations) {
    if (!listed(operation.opcodes, key)) continue;
    for (std::size_t at = 0; at <= operation.sources; ++at) {
      const Operand operand = instruction.operands[at];
      if (!operand || operand.wide != operation.wide[at]) return nullptr;
    }
    return instruction.flush ? operation.flushing : operation.plain;
  }
  return nullptr;
}

#else

Handler vector_handler(std::string_view /*opcode*/, const Instruction& /*instruction*/) {
  return nullptr;
}

#endif

}  // namespace cleat::sim::ptx
