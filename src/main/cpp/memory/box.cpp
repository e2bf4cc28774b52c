#include "memory/box.hpp"

#include "memory/parallel_copy.hpp"

namespace cleat::memory {
namespace {

CUdeviceptr start_of_row(const Box& box, std::size_t row) noexcept {
  return box.start + row / box.rows * box.plane_pitch + row % box.rows * box.row_pitch;
}

/// Calls `copy(own, packed, size)` for each stretch.
template <typename Copy>
void for_each_stretch(const Box& box, std::size_t offset, std::span<std::byte> packed, Copy copy) {
  const Box whole = box.is_plain() ? Box{box.start, box.size()} : box;
  for_each_cut(whole, offset, packed.size(), [&](const Cut& cut, std::size_t done) {
    const Box part = whole.part(cut);
    for (std::size_t row = 0; row < part.rows * part.planes; ++row) {
      copy(reinterpret_cast<void*>(start_of_row(part, row)),
           packed.data() + done + row * part.row_bytes, part.row_bytes);
    }
  });
}

}  // namespace

Stride Box::stride() const noexcept {
  const auto fitted = [](std::size_t width, std::size_t pitch) {
    return width < pitch && pitch <= UINT32_MAX ? Stride{std::uint32_t(width), std::uint32_t(pitch)}
                                                : Stride{};
  };
  if (rows * planes <= 1 || row_bytes == 0) return {};
  const bool rows_line_up = planes == 1 || plane_pitch % row_pitch == 0;
  if (row_bytes < row_pitch && rows_line_up) return fitted(row_bytes, row_pitch);
  return planes > 1 ? fitted((rows - 1) * row_pitch + row_bytes, plane_pitch) : Stride{};
}

bool overlap(const Box& first, const Box& second) noexcept {
  if (first.array != second.array || !first.bounds().overlaps(second.bounds())) return false;
  std::size_t mine = 0;
  std::size_t theirs = 0;
  while (mine < first.rows * first.planes && theirs < second.rows * second.planes) {
    if (start_of_row(first, mine) + first.row_bytes <= start_of_row(second, theirs)) {
      ++mine;
    } else if (start_of_row(second, theirs) + second.row_bytes <= start_of_row(first, mine)) {
      ++theirs;
    } else {
      return true;
    }
  }
  return false;
}

void gather(const Box& box, std::size_t offset, std::span<std::byte> packed) noexcept {
  for_each_stretch(box, offset, packed,
                   [](void* own, void* to, std::size_t size) { parallel_copy(to, own, size); });
}

void scatter(const Box& box, std::size_t offset, std::span<std::byte> packed) noexcept {
  for_each_stretch(box, offset, packed,
                   [](void* own, void* from, std::size_t size) { parallel_copy(own, from, size); });
}

}  // namespace cleat::memory
