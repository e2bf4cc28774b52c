#pragma once

#include <cstddef>
#include <map>
#include <mutex>

#include "memory/quota.hpp"

namespace cleat::lifetime {
class Timeline;
}

/// Note [Ordered frees]
/// Memory that is freed in a stream's order stays taken until the stream gets there. Meanwhile the
/// driver gives it only to allocations on that stream. So it still counts against a limit, and such
/// an allocation takes the count over instead of adding to it.
namespace cleat::memory {

/// The frees of one budget that their streams have not reached.
class OrderedFrees {
 public:
  OrderedFrees(Quota& asked, Quota& taken) noexcept : asked_(asked), taken_(taken) {}

  /// The caller leaves these bytes reserved in both quotas.
  void add(const lifetime::Timeline& stream, std::size_t bytes) noexcept;

  /// Says that the stream has passed a free that was added.
  void remove(const lifetime::Timeline& stream, std::size_t bytes) noexcept;

  /// Calls `allocate` with as many of `bytes` as are reserved for it already. They return to the
  /// stream if it throws or gives nothing.
  template <typename Allocate>
  auto reuse(const lifetime::Timeline* stream, std::size_t bytes, Allocate&& allocate) {
    const std::size_t reserved = take(stream, bytes);
    try {
      const auto made = allocate(reserved);
      if (!made) put_back(stream, reserved);
      return made;
    } catch (...) {
      put_back(stream, reserved);
      throw;
    }
  }

 private:
  struct Bytes {
    std::size_t freed = 0;
    /// The part of `freed` that no allocation has taken over.
    std::size_t counted = 0;
  };

  std::size_t take(const lifetime::Timeline* stream, std::size_t most) noexcept;
  void put_back(const lifetime::Timeline* stream, std::size_t bytes) noexcept;
  void release(std::size_t bytes) noexcept;

  Quota& asked_;
  Quota& taken_;
  std::mutex mutex_;
  std::map<const lifetime::Timeline*, Bytes> streams_;
};

}  // namespace cleat::memory
