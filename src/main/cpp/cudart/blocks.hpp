#pragma once

#include <cstddef>

#include "cudart/context.hpp"

/// Note [Deferred frees]
/// The driver's frees wait for the whole device. That fails in a host callback, ruins a capture,
/// and deadlocks if a pending callback needs a lock that the caller holds. Such a free is only
/// noted. It is carried out at the next point where the program accepts a wait anyway: an ordinary
/// free, cudaDeviceSynchronize, or an allocation that would otherwise fail. No background thread
/// does it, because other threads' launches block while a free waits.
namespace cleat::cudart {

enum class BlockKind { device, managed, pooled, pinned, array, mipmap };

struct Block {
  void* address = nullptr;
  BlockKind kind = BlockKind::device;
  std::size_t bytes = 0;
  unsigned flags = 0;

  Context* context = nullptr;
  /// The driver's id, or 0. A live block has one only if it may be cached.
  unsigned long long buffer_id = 0;
};

/// Notes a new block of the current context. Only a `reusable` one may be cached when it is freed.
void add_block(Block block, bool reusable = false);

/// A cached block that fits, or null.
void* reuse_block(BlockKind kind, std::size_t bytes, unsigned flags);

/// Keeps a block out of the cache, because another process may go on using it.
void never_cache(void* address);

/// Frees a block, now or later. `context_status` is the outcome of asking for a context.
Status free_block(void* address, BlockKind kind, Status context_status);

/// Strikes out a block that is freed some other way. False if it was freed before.
bool remove_block(void* address);

/// Whether any block is deferred or cached.
bool holds_freed_blocks();

/// Carries out the current context's deferred frees, unless they would still have to be deferred.
void settle_deferred_frees();

/// Frees all that is deferred or cached. False if nothing ever was, so that a retry is in vain.
bool reclaim_blocks();

/// Reclaims if too much pinned memory is deferred. The driver would pin all of the host's memory
/// before it reported a shortage.
void bound_deferred_pinned_memory();

void forget_blocks(const Context& context);

struct BlockTotal {
  std::size_t count = 0;
  std::size_t bytes = 0;
};

BlockTotal live_blocks(BlockKind kind);

/// Runs an allocation, and once more if there was memory to reclaim when it found none.
template <typename Allocate>
Status with_reclaim(Allocate allocate) {
  const Status status = allocate();
  return status == cudaErrorMemoryAllocation && reclaim_blocks() ? allocate() : status;
}

}  // namespace cleat::cudart
