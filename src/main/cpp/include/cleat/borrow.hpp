#pragma once

#include <cstdint>
#include <vector>

#include "cleat/array.hpp"

struct CUarray_st;
struct CUstream_st;

namespace cleat::inline CLEAT_RELEASE_NAMESPACE {

/// A scope in which other CUDA code, such as a <<<>>> launch or cuBLAS, may use a stream and some
/// buffers. Their context is current on this thread, and they are not freed, whoever closes them.
/// What was queued on the stream meanwhile counts as a write of every buffer, or as a read of a
/// read_only() view.
///
/// It is a local variable of the thread that opened it.
class Borrow {
 public:
  Borrow(const Borrow&) = delete;
  Borrow& operator=(const Borrow&) = delete;
  ~Borrow() { detail::ignore_error(cleat_borrow_leave(owner_.get())); }

  /// A cudaStream_t, which is also a CUstream.
  CUstream_st* stream() const { return reinterpret_cast<CUstream_st*>(raw_.front()); }

  /// The address of a borrowed buffer, or of a slice of one. Throws std::invalid_argument for any
  /// other.
  template <typename T = void>
  T* address(const DeviceSpan& buffer) const {
    return static_cast<T*>(locate(detail::Access::span(buffer)));
  }
  template <typename T = void>
  T* address(const PinnedSpan& buffer) const {
    return static_cast<T*>(locate(detail::Access::span(buffer)));
  }
  template <typename T = void>
  T* address(const ManagedSpan& buffer) const {
    return static_cast<T*>(locate(detail::Access::span(buffer)));
  }

  /// The CUarray of a borrowed array, which may be cast to a cudaArray_t.
  CUarray_st* array(const ArrayView& borrowed) const {
    return static_cast<CUarray_st*>(locate(detail::Access::span(borrowed)));
  }

 private:
  friend detail::Access;

  /// The driver's stream and context come ahead of the addresses.
  static constexpr std::size_t kFirstAddress = 2;

  Borrow(cleat_handle stream, const std::vector<cleat_span>& buffers)
      : buffers_(buffers),
        raw_(kFirstAddress + buffers.size()),
        owner_(detail::check(cleat_borrow_open(
            stream, buffers.data(), static_cast<std::int32_t>(buffers.size()), raw_.data()))) {}

  void* locate(const cleat_span& wanted) const {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const std::int64_t offset = wanted.offset - buffers_[i].offset;
      if (wanted.buffer == buffers_[i].buffer && offset >= 0 &&
          wanted.size <= buffers_[i].size - offset) {
        return reinterpret_cast<void*>(raw_[kFirstAddress + i] + offset);
      }
    }
    throw std::invalid_argument("The buffer was not borrowed.");
  }

  std::vector<cleat_span> buffers_;
  std::vector<std::int64_t> raw_;
  detail::Owner owner_;
};

}  // namespace cleat::inline CLEAT_RELEASE_NAMESPACE
