#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cudart/blocks.hpp"

namespace cleat::cudart {

/// Which blocks are live, deferred or cached. It never calls the driver.
class Ledger {
 public:
  enum class State { unknown, live, freed };

  void add(const Block& block);

  /// Copies a live block's record into `block`.
  State find(void* address, Block& block);

  /// Removes a block if it is live. Returns the state that it was in.
  State take(void* address);

  void never_cache(void* address);

  /// False if the block was freed before.
  bool defer(const Block& block);

  /// Caches a block that was taken. Returns the oldest ones that no longer fit within `limit`.
  std::vector<Block> cache(const Block& block, std::size_t limit);

  void* reuse(const Block& wanted);

  /// Removes and returns what may be freed while `context` is current.
  std::vector<Block> take_deferred(const Context& context);
  std::vector<Block> take_cached(const Context& context);

  void forget(const Context& context);
  BlockTotal total(BlockKind kind);

  bool holds_freed_blocks() const { return freed_count_ != 0; }
  bool has_ever_held_any() const { return ever_held_; }
  std::size_t deferred_pinned_bytes() const { return deferred_pinned_bytes_; }

 private:
  struct Entry {
    Block block;
    bool freed = false;
  };

  template <typename Predicate>
  std::vector<Block> extract(std::deque<Block>& list, Predicate wanted);
  void count(const std::deque<Block>& list, const Block& block, int sign);

  std::mutex mutex_;
  std::unordered_map<void*, Entry> entries_;
  std::deque<Block> deferred_;
  /// Oldest first.
  std::deque<Block> cached_;
  std::size_t cached_bytes_ = 0;
  std::atomic<std::size_t> freed_count_{0};
  std::atomic<bool> ever_held_{false};
  std::atomic<std::size_t> deferred_pinned_bytes_{0};
};

}  // namespace cleat::cudart
