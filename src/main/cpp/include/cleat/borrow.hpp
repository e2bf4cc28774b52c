#pragma once

#include <cstdint>

#include "cleat/buffer.hpp"

struct CUstream_st;

namespace cleat {

/// A scope in which other CUDA code, such as a <<<>>> launch or cuBLAS, may use a stream and some
/// buffers. Their context is current on this thread, and they are not freed, whoever closes them.
/// What was queued on the stream meanwhile then counts as a use of every buffer.
///
/// It is a local variable of the thread that opened it.
class CLEAT_API Borrow {
 public:
  Borrow(const Borrow&) = delete;
  Borrow& operator=(const Borrow&) = delete;
  ~Borrow();

  /// A cudaStream_t, which is also a CUstream.
  CUstream_st* stream() const;

  /// The address of a borrowed buffer, or of a slice of one. Throws std::invalid_argument for any
  /// other.
  template <typename T = void>
  T* address(const DeviceSpan& buffer) const {
    return static_cast<T*>(locate(buffer));
  }
  template <typename T = void>
  T* address(const PinnedSpan& buffer) const {
    return static_cast<T*>(locate(buffer));
  }

 private:
  friend detail::Access;
  explicit Borrow(detail::Handle handle) noexcept : owner_(handle) {}

  void* locate(const DeviceSpan& buffer) const;
  void* locate(const PinnedSpan& buffer) const;

  detail::Owner owner_;
};

}  // namespace cleat
