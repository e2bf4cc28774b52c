#pragma once

#include <cuda.h>

#include <cstdint>

namespace cleat::memory {

/// The bytes from `begin` up to `end`.
struct AddressRange {
  CUdeviceptr begin;
  CUdeviceptr end;

  bool overlaps(const AddressRange& other) const noexcept {
    return begin < other.end && other.begin < end;
  }
  bool operator==(const AddressRange&) const = default;
};

/// Narrows a range to the first `width` bytes of every `pitch`. With a pitch of 0 it does not.
struct Stride {
  std::uint32_t width = 0;
  std::uint32_t pitch = 0;

  bool operator==(const Stride&) const = default;
};

/// False only if the two share no byte. Two different pitches are taken to share one.
inline bool may_overlap(const AddressRange& first, Stride first_stride, const AddressRange& second,
                        Stride second_stride) noexcept {
  if (!first.overlaps(second)) return false;
  const std::uint64_t pitch = first_stride.pitch != 0 ? first_stride.pitch : second_stride.pitch;
  if (pitch == 0 || (second_stride.pitch != 0 && second_stride.pitch != pitch)) return true;
  const auto width = [](const AddressRange& range, Stride stride) {
    return stride.pitch != 0 ? stride.width : range.end - range.begin;
  };
  // Where the second starts in a row of the first.
  const std::uint64_t column = (second.begin % pitch + pitch - first.begin % pitch) % pitch;
  return column < width(first, first_stride) || column + width(second, second_stride) > pitch;
}

}  // namespace cleat::memory
