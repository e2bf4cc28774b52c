#include "memory/allocator.hpp"

#include <vector>

namespace cleat::memory {
namespace {

constexpr auto kPatienceForTurn = std::chrono::milliseconds(50);

/// About one round of the reaper. Allocating past it would grow the pool by all that is closed
/// meanwhile.
constexpr auto kPatienceForArrivals = std::chrono::microseconds(200);

/// No request for more can ever be met.
std::size_t largest_request(SharedContextState& shared, const MemorySource& source,
                            const Budget& budget) {
  const std::size_t own = source.traits().host_accessible ? SIZE_MAX : shared.device_bytes();
  return std::min(budget.asked.limit(), source.limit().value_or(own));
}

struct AllocatorList {
  std::mutex mutex;
  std::vector<std::weak_ptr<Allocator>> members;
};

AllocatorList& allocator_list() {
  static auto* const instance = new AllocatorList;
  return *instance;
}

}  // namespace

std::vector<std::shared_ptr<Allocator>> Allocator::all() {
  AllocatorList& list = allocator_list();
  std::vector<std::shared_ptr<Allocator>> found;
  const std::lock_guard lock(list.mutex);
  for (const auto& member : list.members) {
    if (auto allocator = member.lock()) found.push_back(std::move(allocator));
  }
  return found;
}

Allocator::Allocator(SharedStateRef shared, MemoryKind kind, std::shared_ptr<Budget> budget,
                     lifetime::OwnerId owner, std::string title)
    : shared_(std::move(shared)),
      source_(shared_->source(kind)),
      owned_(*shared_, kind, owner),
      budget_(std::move(budget)),
      largest_(largest_request(*shared_, source_, *budget_)),
      title_(std::move(title)) {}

std::shared_ptr<Allocator> Allocator::create(SharedStateRef shared, MemoryKind kind,
                                             std::shared_ptr<Budget> budget,
                                             lifetime::OwnerId owner, std::string title) {
  std::shared_ptr<Allocator> made(
      new Allocator(std::move(shared), kind, std::move(budget), owner, std::move(title)));
  AllocatorList& list = allocator_list();
  const std::lock_guard lock(list.mutex);
  std::erase_if(list.members, [](const auto& member) { return member.expired(); });
  list.members.push_back(made);
  return made;
}

lifetime::Ref<Block> Allocator::try_allocate(std::size_t size, lifetime::Timeline* stream) {
  shared_->context().verify();
  if (size > largest_) throw OutOfMemory(CUDA_ERROR_OUT_OF_MEMORY, describe_shortage(size));
  const unsigned stripe = stripe_for(stream);
  Block* block = obtain(size, stream, stripe);
  if (block == nullptr) {
    // Blocks whose work has ended go back into the cache here.
    shared_->collect(kPatienceForTurn);
    block = obtain(size, stream, stripe);
  }
  if (block == nullptr) {
    make_room(size);
    block = obtain(size, stream, stripe);
  }
  return hand_out(block, size, stripe);
}

std::unique_ptr<Charge> Allocator::try_charge(std::size_t size, std::size_t footprint) {
  shared_->context().verify();
  if (size > largest_) throw OutOfMemory(CUDA_ERROR_OUT_OF_MEMORY, describe_shortage(size));
  if (footprint > taken_.limit()) {
    throw OutOfMemory(CUDA_ERROR_OUT_OF_MEMORY, describe_shortage(size) +
                                                    " With the device's padding, it would take " +
                                                    driver::bytes_text(footprint) + ".");
  }
  if (auto charge = Charge::make(budget_, size, footprint)) return charge;
  give_back_budget();
  return Charge::make(budget_, size, footprint);
}

Block* Allocator::obtain(std::size_t size, lifetime::Timeline* stream, unsigned stripe) {
  if (Block* block = from_cache(size, stream, stripe)) return block;
  // What was closed just now may be exactly what is needed, and the reaper is a moment behind.
  lifetime::ReleaseQueue& release_queue = shared_->release_queue();
  if (source_.traits().host_accessible && release_queue.pending()) {
    shared_->collect();
    if (Block* block = from_cache(size, stream, stripe)) return block;
  } else if (release_queue.has_arrivals()) {
    util::poll_until(
        [&] {
          return release_queue.collect(shared_->context(), shared_->service(),
                                       lifetime::ReleaseQueue::Look::arrivals);
        },
        kPatienceForArrivals);
  }
  if (!source_.traits().stream_ordered) shared_->bound_blocking_frees();

  return from_driver(size, stream, MayWait::yes);
}

Block* Allocator::from_cache(std::size_t size, lifetime::Timeline* stream,
                             unsigned stripe) noexcept {
  const std::size_t largest = reuses_larger_blocks_ ? SIZE_MAX : source().footprint(size);
  Block* block = size == 0 ? nullptr : cache_.take(stripe, size, largest, stream);
  if (block == nullptr) return nullptr;
  if (size < block->size) {
    asked_.release(block->size - size);
  } else if (size > block->size && !asked_.reserve(size - block->size)) {
    block->evicted = true;
    shared_->release_queue().add(*block);
    return nullptr;
  }
  block->size = size;
  const lifetime::StreamPosition& last_use = block->uses.first();
  block->ready.ticket = 0;
  if (!last_use.passed()) block->set_ready(*last_use.timeline, last_use.ticket);
  return block;
}

Block* Allocator::from_driver(std::size_t size, lifetime::Timeline* stream, MayWait may_wait) {
  auto block = std::make_unique<Block>(source_.traits().handle_kind, shared_from_this());
  block->size = size;
  block->capacity = size;
  if (size == 0) return block.release();
  if (slabs_.count_block(size)) {
    block->address = asked_.spend(size, [&] { return slabs_.take(size, may_wait); });
    block->piece = block->address != 0;
  }
  lifetime::StreamPosition ready;
  if (block->piece) {
    ready = owned_.all_cleared();
  } else {
    // Where no slab fits, one block still may.
    const auto allocate = [&] {
      OwnedSource::Allocation made = owned_.allocate(size, stream, may_wait);
      ready = std::move(made.ready);
      return made.address;
    };
    block->address = budget_->ordered_frees.reuse(stream, size, [&](std::size_t reserved) {
      return asked_.spend(size - reserved, [&] {
        return taken_.spend(source().footprint(size) - reserved, allocate);
      });
    });
  }
  if (!ready.passed()) block->set_ready(*ready.timeline, ready.ticket);
  return block->address == 0 ? nullptr : block.release();
}

void Allocator::make_room(std::size_t size) {
  if (at_limit(size)) {
    give_back_budget();
  } else {
    reclaim(shared_->context().device());
  }
}

void Allocator::give_back_budget() {
  // Blocks whose work has ended go back into the caches here.
  shared_->collect(kPatienceForTurn);
  for (const auto& allocator : all()) {
    if (allocator->budget_ == budget_) allocator->empty_cache();
  }
  if (shared_->blocking_frees().has_any_after_all_work()) shared_->carry_out_blocking_frees();
  shared_->collect(kPatienceForTurn);
}

void Allocator::reclaim(CUdevice device) {
  std::vector<SharedStateRef> states;
  for (const auto& allocator : all()) {
    if (allocator->shared_->context().device() != device) continue;
    allocator->empty_cache();
    if (std::find(states.begin(), states.end(), allocator->shared_) == states.end()) {
      states.push_back(allocator->shared_);
    }
  }
  for (const SharedStateRef& shared : states) {
    shared->collect(kPatienceForTurn);
    shared->trim(0);
    shared->free_retired_memory();
  }
  states.clear();
  util::poll_until(end_unused_states, std::chrono::seconds(1));
}

bool Allocator::memory_returning(std::size_t size) noexcept {
  return statistics().cached > 0 || (!at_limit(size) && shared_->release_queue().pending());
}

std::string Allocator::describe_shortage(std::size_t size) {
  const Statistics now = statistics();
  const std::size_t limit = asked_.limit();
  std::string text =
      title_ + " cannot allocate " + driver::bytes_text(size) + " of " + source_.traits().name +
      " memory. Limit: " + (limit == Budget::kNoLimit ? "none" : driver::bytes_text(limit)) +
      "; live: " + driver::bytes_text(now.live) +
      "; cached or waiting for queued work: " + driver::bytes_text(now.cached) + ".";
  if (asked_.has_room(size) && at_limit(size)) {
    text +=
        " With the rounding of small buffers, they take " + driver::bytes_text(taken_.used()) + ".";
  }
  if (const std::optional<std::size_t> most = source_.limit()) {
    text += " CLEAT_MANAGED_LIMIT allows all contexts " + driver::bytes_text(*most) + ".";
  }
  if (!source_.traits().host_accessible) {
    text += " The device has " + driver::bytes_text(shared_->free_device_bytes()) + " free of " +
            driver::bytes_text(shared_->device_bytes()) + ".";
  }
  return text;
}

std::optional<MemorySource::Growth> Allocator::growth() {
  if (!source().may_have_grown()) return std::nullopt;
  const lifetime::DriverCallScope enter(shared_->context());
  return source().measure();
}

Allocator::Statistics Allocator::statistics() noexcept {
  const std::size_t live = live_.now();
  return {live, std::max(asked_.used(), live) - live, live_.peak()};
}

/// The last block may be the last reference to this allocator, so nothing is touched after it.
void Allocator::retire_all(lifetime::Resource* blocks) noexcept {
  while (blocks != nullptr) shared_->release_queue().add(*std::exchange(blocks, blocks->next));
}

}  // namespace cleat::memory
