// The functions of Allocator that never wait.
#include "lifetime/reaper.hpp"
#include "memory/allocator.hpp"

/// Note [Shedding]
/// A server that is full has to say so at once, and often. So where live memory alone leaves no
/// room, a request is refused after a look at the cache and at the counts. Otherwise it takes back
/// what it can without a wait: it frees idle cached blocks itself, and collects only if the turn is
/// free. What is left is the reaper's, which is then awake, so a later request finds that memory.
namespace cleat::memory {

lifetime::Ref<Block> Allocator::allocate_at_once(std::size_t size, lifetime::Timeline* stream) {
  shared_->context().verify();
  if (size > largest_) return nullptr;
  const unsigned stripe = stripe_for(stream);
  Block* block = from_cache(size, stream, stripe);
  if (block == nullptr && !live_bytes_leave_no_room(size)) {
    block = obtain_at_once(size, stream, stripe);
  }
  return hand_out(block, size, stripe);
}

std::unique_ptr<Charge> Allocator::charge_at_once(std::size_t size, std::size_t footprint) {
  shared_->context().verify();
  if (size > largest_ || footprint > taken_.limit() || live_bytes_leave_no_room(size)) {
    return nullptr;
  }
  if (auto charge = Charge::make(budget_, size, footprint)) return charge;
  shared_->collect();
  give_back_budget_at_once();
  return Charge::make(budget_, size, footprint);
}

bool Allocator::live_bytes_leave_no_room(std::size_t size) noexcept {
  return !asked_.has_room(size) && live_.now() > asked_.limit() - size;
}

Block* Allocator::obtain_at_once(std::size_t size, lifetime::Timeline* stream, unsigned stripe) {
  if (shared_->release_queue().pending()) {
    shared_->collect();
    if (Block* block = from_cache(size, stream, stripe)) return block;
  }
  // Closed memory that waits for a blocking free is outside the limit, and must not grow for ever.
  if (!source_.traits().stream_ordered && shared_->blocking_frees_have_piled_up() &&
      shared_->blocking_frees().memory_bytes() > largest_) {
    return nullptr;
  }
  const auto attempt = [&] { return from_driver(size, stream, MayWait::no); };
  if (at_limit(size)) give_back_budget_at_once();
  if (Block* block = attempt()) return block;
  if (at_limit(size)) return nullptr;
  reclaim_at_once(shared_->context().device());
  return attempt();
}

void Allocator::give_back_budget_at_once() {
  if (statistics().cached == 0) return;
  for (const auto& allocator : all()) {
    if (allocator->budget_ == budget_) allocator->free_cached_blocks();
  }
  shared_->collect();
}

void Allocator::reclaim_at_once(CUdevice device) {
  std::vector<SharedStateRef> states;
  for (const auto& allocator : all()) {
    const SharedStateRef& shared = allocator->shared_;
    if (shared->context().device() != device) continue;
    if (std::ranges::find(states, shared) == states.end()) {
      states.push_back(shared);
      // Blocks whose work has ended go back into the caches here.
      shared->collect();
    }
    allocator->free_cached_blocks();
  }
  for (const SharedStateRef& shared : states) {
    shared->collect();
    shared->trim(0);
    shared->arrays().empty_later();
    if (shared->blocking_frees().memory_bytes() > 0) lifetime::wake_reaper();
  }
}

/// Through the release queue, the reaper could take the turn and still have them in hand.
void Allocator::free_cached_blocks() {
  lifetime::ReleaseScope scope(shared_->context(), shared_->service());
  for (lifetime::Resource* blocks = cache_.empty(); blocks != nullptr;) {
    lifetime::Resource& block = *std::exchange(blocks, blocks->next);
    if (block.uses.prune() == 0) {
      block.dispose(scope);
    } else {
      shared_->release_queue().add(block);
    }
  }
}

}  // namespace cleat::memory
