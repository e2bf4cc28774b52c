#pragma once

#include <cstdint>

namespace cleat::binary {

/// What code may do with a variable of its module. A parameter may also have bits of image_use.
struct VariableUse {
  static constexpr std::uint16_t kRead = 1;
  static constexpr std::uint16_t kWrite = 2;
  /// With kWrite, where an instruction is seen to store there. kWrite alone may be a precaution.
  static constexpr std::uint16_t kSeenStore = 4;
  /// With kRead, where an instruction is seen to load from there, and not to load a parameter.
  static constexpr std::uint16_t kSeenLoad = 1 << 14;

  std::uint16_t bits = 0;

  /// Returns whether that added anything.
  bool add(VariableUse other) noexcept {
    const bool grows = (other.bits & ~bits) != 0;
    bits |= other.bits;
    return grows;
  }

  bool any() const noexcept { return bits != 0; }
  bool writes() const noexcept { return (bits & kWrite) != 0; }
  bool is_seen_to_store() const noexcept { return (bits & kSeenStore) != 0; }
};

}  // namespace cleat::binary
