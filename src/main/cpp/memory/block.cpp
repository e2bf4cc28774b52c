#include "memory/block.hpp"

#include "memory/allocator.hpp"

namespace cleat::memory {

Block::~Block() { allocator_->slabs_.uncount_block(capacity); }

lifetime::DriverContext& Block::context() const noexcept { return allocator_->shared_->context(); }

PoolGrants* Block::pool_grants() const noexcept { return allocator_->source().pool_grants(); }

void Block::stop_counting() noexcept {
  allocator_->live_.remove(stripe, size);
  live = false;
}

void Block::retire() noexcept {
  Allocator& allocator = *allocator_;
  if (capacity == 0) {
    delete this;
    return;
  }
  std::size_t unfinished = uses.prune();
  // Any use comes after the allocation and its clearing, and so stands for them.
  if (unfinished == 0 && !ready.passed()) {
    uses.note(*ready.timeline, ready.ticket);
    unfinished = 1;
  }
  const lifetime::Timeline* user = uses.first().timeline.get();
  if (!is_reusable()) {
    evicted = true;
    stop_counting();
    allocator.shared_->release_queue().add(*this);
  } else if (unfinished == 0) {
    allocator.retire_all(allocator.cache_.put(stripe, *this));
  } else if (unfinished == 1 && !host_accessible() && &user->context() == &context()) {
    // That stream may have it again at once. The host may not, so pinned memory has to wait.
    const unsigned bin =
        user == &allocator.shared_->clearing() ? stripe : user->number() % kStripes;
    if (bin != stripe) stop_counting();
    allocator.retire_all(allocator.cache_.put(bin, *this));
  } else {
    stop_counting();
    allocator.shared_->release_queue().add(*this);
  }
}

void Block::release_on(lifetime::Timeline& timeline) {
  if (host_accessible() || piece || !allocator_->source().traits().stream_ordered) return;
  if (&timeline.context() != &context()) return;
  auto lock = timeline.try_lock_stream();
  if (!lock) return;
  lifetime::Timeline::StreamLock stream_lock(timeline, std::move(*lock),
                                             lifetime::Timeline::StreamLock::For::memory);
  allocator_->owned_.free_on(stream_lock, address, capacity);
  uses.first().ticket = stream_lock.commit();
  address = 0;
  const std::size_t footprint = allocator_->source().footprint(capacity);
  if (allocator_->budget_->is_chosen) {
    // See Note [Ordered frees]. Later work must not hide that the stream has got there.
    timeline.mark_before_next();
    allocator_->taken_.release(footprint - size);
    allocator_->budget_->ordered_frees.add(timeline, size);
  } else {
    allocator_->taken_.release(footprint);
    allocator_->asked_.release(size);
  }
}

void Block::dispose(lifetime::ReleaseScope& scope) noexcept {
  if (address == 0) {
    lifetime::Timeline& timeline = *uses.first().timeline;
    if (scope.intact()) timeline.acknowledge();
    if (allocator_->budget_->is_chosen) allocator_->budget_->ordered_frees.remove(timeline, size);
  } else if (!evicted && scope.intact()) {
    // The cache may be emptied, and this block with it, as soon as it is in.
    const std::shared_ptr<Allocator> allocator = allocator_;
    lifetime::Resource* evicted_blocks = allocator->cache_.put(stripe, *this);
    if (evicted_blocks != this) {
      allocator->retire_all(evicted_blocks);
      return;
    }
    allocator->retire_all(next);
  }
  if (address != 0) {
    if (piece) {
      allocator_->slabs_.give(address, capacity, scope);
    } else {
      allocator_->owned_.free(address, capacity, scope);
      allocator_->taken_.release(allocator_->source().footprint(capacity));
    }
    allocator_->asked_.release(size);
  }
  delete this;
}

}  // namespace cleat::memory
