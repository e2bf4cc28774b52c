#include "cudart/ledger.hpp"

#include <algorithm>

namespace cleat::cudart {
namespace {

/// Bounds the search for a block that fits.
constexpr std::size_t kMostCachedBlocks = 1024;

bool fits(const Block& block, const Block& wanted) {
  return block.bytes >= wanted.bytes && block.bytes - wanted.bytes <= wanted.bytes / 8 &&
         block.kind == wanted.kind && block.flags == wanted.flags &&
         block.context == wanted.context;
}

}  // namespace

void Ledger::count(const std::deque<Block>& list, const Block& block, int sign) {
  freed_count_ += sign;
  ever_held_.store(true, std::memory_order_relaxed);
  if (&list == &cached_) {
    cached_bytes_ += sign * block.bytes;
  } else if (block.kind == BlockKind::pinned) {
    deferred_pinned_bytes_ += sign * block.bytes;
  }
}

template <typename Predicate>
std::vector<Block> Ledger::extract(std::deque<Block>& list, Predicate wanted) {
  std::vector<Block> taken;
  taken.reserve(list.size());
  std::erase_if(list, [&](const Block& block) {
    if (!wanted(block)) return false;
    taken.push_back(block);
    count(list, block, -1);
    entries_.erase(block.address);
    return true;
  });
  return taken;
}

void Ledger::add(const Block& block) {
  const std::lock_guard lock(mutex_);
  // The driver has handed this address out, so whatever we knew of it was freed behind our back.
  if (entries_[block.address].freed) {
    const auto same = [&](const Block& old) { return old.address == block.address; };
    extract(deferred_, same);
    extract(cached_, same);
  }
  entries_[block.address] = {block};
}

Ledger::State Ledger::find(void* address, Block& block) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(address);
  if (found == entries_.end()) return State::unknown;
  if (found->second.freed) return State::freed;
  block = found->second.block;
  return State::live;
}

Ledger::State Ledger::take(void* address) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(address);
  if (found == entries_.end()) return State::unknown;
  if (found->second.freed) return State::freed;
  entries_.erase(found);
  return State::live;
}

void Ledger::never_cache(void* address) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(address);
  if (found != entries_.end()) found->second.block.buffer_id = 0;
}

bool Ledger::defer(const Block& block) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[block.address];
  if (entry.freed) return false;
  deferred_.push_back(block);
  entry = {block, true};
  count(deferred_, block, +1);
  return true;
}

std::vector<Block> Ledger::cache(const Block& block, std::size_t limit) {
  const std::lock_guard lock(mutex_);
  entries_[block.address] = {block, true};
  cached_.push_back(block);
  count(cached_, block, +1);
  if (cached_bytes_ <= limit && cached_.size() <= kMostCachedBlocks) return {};
  // The new block is among the candidates, so the bounds are met however old the others are.
  std::size_t kept = cached_.size();
  return extract(cached_, [&](const Block& old) {
    const bool evict =
        old.context == block.context && (cached_bytes_ > limit || kept > kMostCachedBlocks);
    if (evict) --kept;
    return evict;
  });
}

void* Ledger::reuse(const Block& wanted) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(cached_.rbegin(), cached_.rend(),
                                  [&](const Block& block) { return fits(block, wanted); });
  if (found == cached_.rend()) return nullptr;
  void* const address = found->address;
  entries_[address].freed = false;
  count(cached_, *found, -1);
  cached_.erase(std::next(found).base());
  return address;
}

std::vector<Block> Ledger::take_deferred(const Context& context) {
  const std::lock_guard lock(mutex_);
  return extract(deferred_, [&](const Block& block) { return block.context == &context; });
}

std::vector<Block> Ledger::take_cached(const Context& context) {
  const std::lock_guard lock(mutex_);
  return extract(cached_, [&](const Block& block) { return block.context == &context; });
}

void Ledger::forget(const Context& context) {
  take_deferred(context);
  take_cached(context);
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) {
    const Block& block = entry.second.block;
    return block.context == &context && block.kind != BlockKind::pooled;
  });
}

BlockTotal Ledger::total(BlockKind kind) {
  const std::lock_guard lock(mutex_);
  BlockTotal total;
  for (const auto& [address, entry] : entries_) {
    if (entry.freed || entry.block.kind != kind) continue;
    ++total.count;
    total.bytes += entry.block.bytes;
  }
  return total;
}

}  // namespace cleat::cudart
