#include "memory/staging.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "os/process.hpp"

namespace cleat::memory {

Staging::Staging(core::DriverContext& context, Pool& pool, const CUstream& service)
    : context_(context),
      pool_(pool),
      service_(service),
      limit_(os::size_setting("CLEAT_STAGING_LIMIT", std::size_t{128} << 20)) {}

std::deque<Staging::Chunk>& Staging::shelf_for(std::size_t capacity) noexcept {
  return shelves_[std::countr_zero(capacity) - kSmallestBits];
}

std::optional<Staging::Chunk> Staging::take(std::size_t bytes, const core::Timeline& stream,
                                            bool overdraw) {
  const std::size_t capacity = std::max(std::bit_ceil(bytes), std::size_t{1} << kSmallestBits);
  if (auto chunk = reuse(shelf_for(capacity), stream)) return chunk;
  if (auto chunk = allocate(capacity, false)) return chunk;
  {
    core::Disposal disposal(context_, service_);
    trim(disposal);
  }
  return allocate(capacity, overdraw);
}

std::optional<Staging::Chunk> Staging::reuse(std::deque<Chunk>& shelf,
                                             const core::Timeline& stream) {
  for (int looks = 0; looks < 8; ++looks) {
    core::Point oldest;
    {
      const std::lock_guard lock(mutex_);
      if (shelf.empty()) return std::nullopt;
      if (shelf.front().last_use.passed()) {
        Chunk chunk = std::move(shelf.front());
        shelf.pop_front();
        return chunk;
      }
      oldest = shelf.front().last_use;
      if (oldest.timeline.get() != &stream) {
        // Another stream may be stalled, so its chunk must not hide those behind it.
        shelf.push_back(std::move(shelf.front()));
        shelf.pop_front();
      }
    }
    if (!oldest.poll() && oldest.timeline.get() == &stream) break;
  }
  return std::nullopt;
}

std::optional<Staging::Chunk> Staging::allocate(std::size_t capacity, bool overdraw) {
  const core::Enter enter(context_);
  CUdeviceptr address = 0;
  if (allocated_.fetch_add(capacity) + capacity <= limit_ || overdraw) {
    try {
      address = pool_.allocate_now(service_, capacity);
    } catch (...) {
      allocated_ -= capacity;
      throw;
    }
  }
  if (address != 0) return Chunk{address, capacity, {}};
  allocated_ -= capacity;
  if (!overdraw) return std::nullopt;
  throw OutOfMemory(CUDA_ERROR_OUT_OF_MEMORY, "The system cannot pin " +
                                                  core::bytes_text(capacity) +
                                                  " to stage a copy. Close some pinned buffers.");
}

void Staging::give(Chunk chunk) noexcept {
  const std::lock_guard lock(mutex_);
  std::deque<Chunk>& shelf = shelf_for(chunk.capacity);
  if (chunk.last_use.passed()) {
    shelf.push_front(std::move(chunk));
  } else {
    shelf.push_back(std::move(chunk));
  }
}

void Staging::trim(core::Disposal& disposal) noexcept {
  std::vector<std::pair<CUdeviceptr, std::size_t>> idle;
  {
    const std::lock_guard lock(mutex_);
    for (std::deque<Chunk>& shelf : shelves_) {
      const auto busy_end = std::stable_partition(
          shelf.begin(), shelf.end(), [](const Chunk& chunk) { return !chunk.last_use.passed(); });
      for (auto at = busy_end; at != shelf.end(); ++at)
        idle.emplace_back(at->address, at->capacity);
      shelf.erase(busy_end, shelf.end());
    }
  }
  for (const auto& [address, capacity] : idle) {
    pool_.free(address, capacity, disposal);
    allocated_ -= capacity;
  }
}

}  // namespace cleat::memory
