#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

// Functions that varied.cu runs once for each thread, and that the host runs to check it.
#ifdef __CUDACC__
#define CLEAT_ANYWHERE __host__ __device__
#else
#define CLEAT_ANYWHERE
#endif

namespace cleat::varied {

using Word = std::uint64_t;

template <class To, class From>
CLEAT_ANYWHERE To bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

CLEAT_ANYWHERE inline Word mixed(Word hash, Word value) {
  return ((hash << 7 | hash >> 57) ^ value) * 0x9e3779b97f4a7c15;
}

CLEAT_ANYWHERE inline Word integers(Word a, Word b) {
  const auto x = static_cast<std::int32_t>(a);
  const auto y = static_cast<std::int16_t>(b);
  const unsigned __int128 wide = (static_cast<unsigned __int128>(a) << 64 | b) * (a | 3);
  Word hash = mixed(a / (b | 1), a % 1000003);
  hash = mixed(hash, static_cast<std::int64_t>(a) / 7 + x % 10 + x / 16);
  hash = mixed(hash, static_cast<std::int8_t>(a >> 8) * y ^ (x >> (b & 31)));
  hash = mixed(hash, static_cast<Word>(wide >> 64) + static_cast<Word>(wide / (b | 5)));
  return mixed(hash, x < y ? a >> (b & 63) : ~b);
}

/// Lanes leave the loops at different times, and by different ways.
CLEAT_ANYWHERE inline Word loops(Word a, Word b) {
  Word hash = 0;
  for (Word n = a % 1000 + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) {
    if (n % 7 == b % 7) continue;
    for (Word inner = 0; inner < n % 4; ++inner) {
      hash = mixed(hash, n + inner);
      if (hash % 509 == 0) return ~hash;
    }
    if (hash % 211 == 1) break;
  }
  return hash;
}

CLEAT_ANYWHERE inline Word switches(Word a, Word b) {
  for (int round = 0; round < 6; ++round) {
    // clang-format off
    switch (a % 13) {
      case 0: a += b; break;
      case 1: a ^= b >> 3; [[fallthrough]];
      case 2: a *= 5; break;
      case 3: b = mixed(a, b); a = b; break;
      case 4: return a - b;
      case 5: a = a / 3 + 1; continue;
      case 6: a = ~a; break;
      case 7: a -= b % 77; break;
      case 8: a <<= b & 7; break;
      case 9: a |= b; break;
      default: a = mixed(b, a);
    }
    // clang-format on
    ++b;
  }
  return a ^ b;
}

[[gnu::noinline]] CLEAT_ANYWHERE inline Word descend(unsigned depth, Word* above) {
  Word own[2] = {*above + depth, depth};
  if (depth < 2) return own[depth];
  *above = mixed(descend(depth - 1, own), descend(depth - 2, own + 1));
  return *above ^ own[0] ^ own[1];
}

CLEAT_ANYWHERE inline Word recursion(Word a, Word b) { return descend(a % 6, &b) + b; }

struct Step {
  CLEAT_ANYWHERE virtual Word apply(Word value) const { return value + 1; }
};
struct Scramble final : Step {
  CLEAT_ANYWHERE explicit Scramble(Word key) : key(key) {}
  CLEAT_ANYWHERE Word apply(Word value) const override { return mixed(key, value); }
  Word key;
};

CLEAT_ANYWHERE inline Word indirect_calls(Word a, Word b) {
  Word (*const functions[])(Word, Word) = {mixed, switches, integers};
  const Step step;
  const Scramble scramble(b);
  const Step* const steps[] = {&step, &scramble};
  return steps[b % 2]->apply(functions[a % 3](a, b));
}

struct Record {
  std::int8_t tag;
  double weight;
  std::int16_t counts[5];
  bool flag;
};

[[gnu::noinline]] CLEAT_ANYWHERE inline Record bumped(Record record, unsigned index) {
  record.counts[index] = static_cast<std::int16_t>(record.counts[index] + record.tag);
  record.flag = !record.flag;
  return record;
}

CLEAT_ANYWHERE inline Word digest_of(const Record& record) {
  Word hash = mixed(record.tag + record.flag, bits_as<Word>(record.weight));
  for (const std::int16_t count : record.counts) hash = mixed(hash, count);
  return hash;
}

CLEAT_ANYWHERE inline Word structures(Word a, Word b) {
  const Record record{
      static_cast<std::int8_t>(a), static_cast<double>(b), {1, -2, 3, -4, 5}, a > b};
  return digest_of(bumped(bumped(record, a % 5), b % 5));
}

CLEAT_ANYWHERE inline Word local_arrays(Word a, Word b) {
  std::uint8_t sorted[24];
  for (int count = 0; count < 24; ++count) {
    a = mixed(a, b);
    int at = count;
    for (; at > 0 && sorted[at - 1] > a >> 56; --at) sorted[at] = sorted[at - 1];
    sorted[at] = a >> 56;
  }
  for (const std::uint8_t value : sorted) b = mixed(b, value);
  return b;
}

/// IEEE 754 fixes each of these results to the bit.
CLEAT_ANYWHERE inline Word exact_floats(Word a, Word b) {
  const auto x = static_cast<float>(static_cast<std::int32_t>(a));
  const auto y = static_cast<double>(b | 1);
  Word hash = mixed(bits_as<unsigned>(fmaf(x, 0.3F, sqrtf(fabsf(x)))), bits_as<Word>(x / y));
  hash = mixed(hash, bits_as<Word>(fma(sqrt(y), 1e-3, floor(y / 1e9))));
  hash = mixed(hash, bits_as<unsigned>(fmodf(x, 97.5F) + static_cast<float>(y)));
  return mixed(hash, llrint(x / 7.0) + static_cast<int>(roundf(x / 1024)));
}

inline constexpr unsigned kMathFunctions = 12;

/// The maths library, which nvcc expands into long sequences with tables and slow paths.
template <class Real>
CLEAT_ANYWHERE Real math_function(unsigned which, Real x) {
  using namespace std;
  // clang-format off
  switch (which) {
    case 0: return sin(x);
    case 1: return cos(x * 1048576);
    case 2: return exp(x);
    case 3: return log(x);
    case 4: return pow(x, Real(2.5));
    case 5: return atan2(x, Real(3));
    case 6: return erf(x / 8);
    case 7: return tanh(x / 8);
    case 8: return cbrt(x);
    case 9: return hypot(x, Real(5));
    case 10: return log1p(x);
    default: return acos(x / 64);
  }
  // clang-format on
}

/// Between 0 and 32, and exact in single precision.
CLEAT_ANYWHERE inline float math_argument(Word a) {
  return static_cast<float>(a % 65521 + 1) / 2048;
}

}  // namespace cleat::varied

#undef CLEAT_ANYWHERE
