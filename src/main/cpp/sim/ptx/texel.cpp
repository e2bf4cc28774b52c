#include "sim/ptx/texel.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "sim/ptx/numbers.hpp"

namespace cleat::sim::ptx {
namespace {

/// Atomic, since another kernel may be writing the texel through a surface.
template <class T>
T channel_of(const std::byte* texel, unsigned channel) {
  return __atomic_load_n(reinterpret_cast<const T*>(texel) + channel, __ATOMIC_RELAXED);
}

template <class T>
s64 weighted_sum(std::span<const Quad> planes, unsigned channel) {
  s64 sum = 0;
  for (const Quad& quad : planes) {
    for (const Tap& tap : quad) sum += s64{channel_of<T>(tap.texel, channel)} * tap.weight;
  }
  return sum;
}

s64 without_weight(s64 sum) { return (sum + kWholeWeight / 2) >> kWeightBits; }

template <class T>
struct IntegerChannel {
  using Stored = T;

  static u32 read(T value) { return static_cast<u32>(s64{value}); }
  static T store(u32 bits) { return static_cast<T>(bits); }
  static u32 blend(std::span<const Quad> planes, unsigned channel) {
    const s64 sum = weighted_sum<T>(planes, channel);
    return static_cast<u32>(sizeof(T) == 4 ? sum >> kWeightBits : without_weight(sum));
  }
};

/// An integer that stands for a number from 0 or -1 to 1. A blend has 16 bits, whatever T has.
template <class T>
struct NormalizedChannel {
  using Stored = T;
  static constexpr float kMost = std::numeric_limits<T>::max();

  static u32 scaled(s64 value, float most) {
    return std::bit_cast<u32>(std::max(static_cast<float>(value) / most, -1.0F));
  }
  static u32 read(T value) { return scaled(value, kMost); }
  static T store(u32 bits) {
    const auto value = std::bit_cast<float>(bits);
    if (std::isnan(value)) return 0;
    const float least = std::is_signed_v<T> ? -1 : 0;
    return static_cast<T>(std::nearbyint(std::clamp(value, least, 1.0F) * kMost));
  }
  static u32 blend(std::span<const Quad> planes, unsigned channel) {
    const s64 sum = weighted_sum<T>(planes, channel);
    if constexpr (sizeof(T) == 2) {
      return scaled(without_weight(sum), kMost);
    } else if constexpr (std::is_signed_v<T>) {
      // The hardware's approximation of sum / 256 * 32767 / 127.
      return scaled(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3), 32767);
    } else {
      return scaled(without_weight(sum * 257), 65535);
    }
  }
};

/// The greatest power of two that is no more than the magnitude of `value`.
double leading_bit(double value) {
  return std::bit_cast<double>(std::bit_cast<u64>(value) & u64{0x7ff} << 52);
}

/// `value` cut towards zero, to a whole number. It keeps its sign, and is less than 2^63.
double whole_part(double value) {
  return std::copysign(static_cast<double>(static_cast<s64>(value)), value);
}

/// A half or a float, stored as `Bits`. A blend has no more precision than a texel.
template <class Bits>
struct FloatChannel {
  using Stored = Bits;
  static constexpr bool kHalf = sizeof(Bits) == 2;
  static constexpr double kLastPlace = kHalf ? 0x1p-10 : 0x1p-23;
  static constexpr double kLeastNormal = kHalf ? 0x1p-14 : 0x1p-126;

  static u32 read(Bits bits) {
    if constexpr (kHalf) {
      const u32 sign = (bits & 0x8000U) << 16;
      const u32 shifted = (bits & 0x7fffU) << 13;
      if ((bits & 0x7c00) == 0x7c00) return sign | 0x7f800000 | shifted;
      return sign | std::bit_cast<u32>(std::bit_cast<float>(shifted) * 0x1p112F);
    } else {
      return bits;
    }
  }

  static Bits store(u32 bits) {
    if constexpr (kHalf) {
      const auto value = std::bit_cast<float>(bits);
      if (std::isnan(value)) return (bits >> 16 & 0x8000) | 0x7e00 | (bits >> 13 & 0x3ff);
      const RoundingScope rounding(Rounding::kZero);
      return from_real(value, {Type::kFloat, 16});
    } else {
      return bits;
    }
  }

  /// Subnormal floats count as zero. Subnormal halves do not.
  static double without_subnormals(double value) {
    return !kHalf && std::abs(value) < kLeastNormal ? std::copysign(0.0, value) : value;
  }

  /// Each texel is first cut to four bits below the last place of the plane's largest.
  static double plane_sum(const Quad& quad, unsigned channel) {
    std::array<double, 4> values{};
    double largest = kLeastNormal;
    for (unsigned at = 0; at < 4; ++at) {
      // A texel without weight takes no part, even as a NaN. Adding -0 changes no sum.
      const auto value = std::bit_cast<float>(read(channel_of<Bits>(quad[at].texel, channel)));
      values[at] = quad[at].weight == 0 ? -0.0 : without_subnormals(value);
      largest = std::max(largest, leading_bit(values[at]));
    }
    if (std::isinf(largest)) return values[0] + values[1] + values[2] + values[3];
    const double unit = largest * kLastPlace / 16;
    const double per_unit = 1 / unit;
    double sum = -0.0;
    for (unsigned at = 0; at < 4; ++at) sum += whole_part(values[at] * per_unit) * quad[at].weight;
    return sum * unit;
  }

  static u32 blend(std::span<const Quad> planes, unsigned channel) {
    double sum = -0.0;
    for (const Quad& quad : planes) sum += plane_sum(quad, channel) / kWholeWeight;
    if (std::isnan(sum)) return read(std::numeric_limits<Bits>::max() >> 1);
    if (std::isfinite(sum)) {
      // A tie rounds away from zero.
      const double unit = std::max(leading_bit(sum), kLeastNormal) * kLastPlace;
      sum = without_subnormals(whole_part(sum / unit + std::copysign(0.5, sum)) * unit);
    }
    return std::bit_cast<u32>(static_cast<float>(sum));
  }
};

template <class Channel>
TexelReader reader_of() {
  using Stored = typename Channel::Stored;
  return {
      [](const std::byte* texel, unsigned channels) {
        Channels result{};
        for (unsigned at = 0; at < channels; ++at) {
          result[at] = Channel::read(channel_of<Stored>(texel, at));
        }
        return result;
      },
      [](std::span<const Quad> planes, unsigned channels) {
        Channels result{};
        for (unsigned at = 0; at < channels; ++at) result[at] = Channel::blend(planes, at);
        return result;
      },
      [](const Channels& colour) {
        std::array<Stored, 4> stored{};
        std::ranges::transform(colour, stored.begin(), Channel::store);
        TexelBytes texel;
        std::memcpy(texel.bytes.data(), stored.data(), sizeof stored);
        return texel;
      },
  };
}

template <class Unsigned>
TexelReader narrow_integer_reader(bool is_signed, bool as_integers) {
  using Signed = std::make_signed_t<Unsigned>;
  if (as_integers) {
    return is_signed ? reader_of<IntegerChannel<Signed>>() : reader_of<IntegerChannel<Unsigned>>();
  }
  return is_signed ? reader_of<NormalizedChannel<Signed>>()
                   : reader_of<NormalizedChannel<Unsigned>>();
}

}  // namespace

TexelReader TexelReader::of(const TexelFormat& format, bool as_integers) {
  if (format.kind == TexelFormat::kFloat) {
    return format.channel_bytes == 2 ? reader_of<FloatChannel<std::uint16_t>>()
                                     : reader_of<FloatChannel<u32>>();
  }
  const bool is_signed = format.kind == TexelFormat::kSigned;
  if (format.channel_bytes == 1) return narrow_integer_reader<std::uint8_t>(is_signed, as_integers);
  if (format.channel_bytes == 2)
    return narrow_integer_reader<std::uint16_t>(is_signed, as_integers);
  return is_signed ? reader_of<IntegerChannel<s32>>() : reader_of<IntegerChannel<u32>>();
}

}  // namespace cleat::sim::ptx
