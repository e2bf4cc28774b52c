#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <optional>

#include "core/timeline.hpp"
#include "memory/pool.hpp"

namespace cleat::memory {

/// The pinned memory through which pageable memory is copied. It is allocated on first need, in
/// powers of two, up to CLEAT_STAGING_LIMIT. A chunk is reused once the host has seen its copy end.
class Staging {
 public:
  static constexpr std::size_t kLargestChunk = std::size_t{8} << 20;

  struct Chunk {
    CUdeviceptr address = 0;
    std::size_t capacity = 0;
    core::Point last_use;
  };

  Staging(core::DriverContext& context, Pool& pool, const CUstream& service);

  /// A chunk of at least `bytes`, or nothing at the limit. `overdraw` goes past the limit.
  std::optional<Chunk> take(std::size_t bytes, const core::Timeline& stream, bool overdraw);
  void give(Chunk chunk) noexcept;

  /// Frees the chunks that are not in use.
  void trim(core::Disposal& disposal) noexcept;

 private:
  static constexpr unsigned kSmallestBits = 12;

  std::optional<Chunk> reuse(std::deque<Chunk>& shelf, const core::Timeline& stream);
  std::optional<Chunk> allocate(std::size_t capacity, bool overdraw);
  std::deque<Chunk>& shelf_for(std::size_t capacity) noexcept;

  core::DriverContext& context_;
  Pool& pool_;
  const CUstream& service_;
  const std::size_t limit_;
  std::atomic<std::size_t> allocated_{0};

  std::mutex mutex_;
  std::array<std::deque<Chunk>, 12> shelves_;
};

}  // namespace cleat::memory
