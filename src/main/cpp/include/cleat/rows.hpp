#pragma once

#include "cleat/texture.hpp"

namespace cleat::inline CLEAT_RELEASE_NAMESPACE {

/// A view of rows in a buffer, with gaps between them, as one side of a copy. It owns nothing.
class Rows {
 public:
  /// The bytes in the rows, without the gaps.
  std::size_t size() const noexcept { return size_; }

  /// `count` planes of these rows, each `pitch` bytes after the one before.
  Rows planes(std::size_t count, std::size_t pitch) const {
    if (box_.planes != 1) throw std::invalid_argument("These rows have planes already.");
    return Rows(cleat_planes_box(box_.span, box_.row_bytes, box_.rows, box_.row_pitch,
                                 detail::signed_size(count), detail::signed_size(pitch)));
  }

  /// The rows as an image, for tex2D. They start at a multiple of 512 bytes in device or managed
  /// memory, and their pitch is a multiple of 32.
  Texture texture(TexelFormat format, const Sampler& sampler) const {
    if (box_.planes != 1 || box_.row_pitch == 0) {
      throw std::invalid_argument("A texture of rows has one plane, and a pitch.");
    }
    const cleat_texture layout{
        {}, {format.type, format.channels}, box_.row_pitch, box_.row_bytes, box_.rows};
    cleat_span span = box_.span;
    if (size_ > 0) span.size = (box_.rows - 1) * box_.row_pitch + box_.row_bytes;
    return detail::Access::make<Texture>(span, sampler, layout);
  }

 private:
  friend detail::Access;
  explicit Rows(const cleat_box& box) : box_(box), size_(detail::check(cleat_box_size(&box))) {}

  const cleat_box& box() const noexcept { return box_; }

  cleat_box box_;
  std::size_t size_;
};

}  // namespace cleat::inline CLEAT_RELEASE_NAMESPACE
