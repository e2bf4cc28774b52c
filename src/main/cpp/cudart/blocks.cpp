#include "cudart/blocks.hpp"

#include <string>

#include "cudart/call.hpp"
#include "cudart/callbacks.hpp"
#include "cudart/capture.hpp"
#include "cudart/ledger.hpp"
#include "cudart/pointer.hpp"
#include "os/process.hpp"

namespace cleat::cudart {
namespace {

constexpr std::size_t kMostDeferredPinnedBytes = std::size_t{1} << 30;

Ledger& ledger() { return immortal<Ledger>(); }

std::size_t cache_limit() {
  static const std::size_t limit = os::size_setting("CLEAT_CUDART_CACHE", 0);
  return limit;
}

bool must_defer() { return any_capture() || callback_in_the_way(); }

bool is_array(BlockKind kind) { return kind == BlockKind::array || kind == BlockKind::mipmap; }

Status refusal_to_free(BlockKind kind) {
  return is_array(kind) ? cudaErrorInvalidResourceHandle : cudaErrorInvalidValue;
}

/// The kind whose function frees blocks of this one.
BlockKind freed_as(BlockKind kind) {
  return kind == BlockKind::managed || kind == BlockKind::pooled ? BlockKind::device : kind;
}

Status free_in_driver(void* address, BlockKind kind) {
  const RelaxedCapture relaxed;
  switch (kind) {
    case BlockKind::pinned:
      return cu.cuMemFreeHost(address);
    case BlockKind::array:
      return cu.cuArrayDestroy(static_cast<CUarray>(address));
    case BlockKind::mipmap:
      return cu.cuMipmappedArrayDestroy(static_cast<CUmipmappedArray>(address));
    default:
      return cu.cuMemFree(address_of(address));
  }
}

/// Frees blocks whose frees have already been reported as done.
bool free_all(const std::vector<Block>& blocks) {
  for (const Block& block : blocks) {
    const Status status = free_in_driver(block.address, block.kind);
    if (status == cudaErrorNotPermitted) {
      ledger().defer(block);
    } else if (status) {
      os::log_once("a deferred free failed: " + driver::describe(CUresult(status.code)));
    }
  }
  return !blocks.empty();
}

/// Checks a block that we did not allocate, as far as that is possible without freeing it.
Status describe_foreign(Block& block) {
  block.context =
      this_thread.callback_of != nullptr ? this_thread.callback_of : this_thread.context;
  PointerFacts facts;
  if (is_array(block.kind) || ask_about(block.address, facts)) return {};
  const bool on_host = facts.type == CU_MEMORYTYPE_HOST && facts.managed == 0;
  if (facts.start != address_of(block.address) || on_host != (block.kind == BlockKind::pinned)) {
    return cudaErrorInvalidValue;
  }
  block.bytes = facts.bytes;
  return {};
}

Status defer_free(Block block, Ledger::State state, BlockKind kind) {
  if (state == Ledger::State::unknown || freed_as(block.kind) != kind) {
    if (state == Ledger::State::live && is_array(kind)) return refusal_to_free(kind);
    block = {block.address, kind};
    CLEAT_TRY(describe_foreign(block));
  }
  return ledger().defer(block) ? Status() : refusal_to_free(kind);
}

bool may_cache(const Block& block, BlockKind kind) {
  // The id shows whether another library freed our block, and its own took the address.
  PointerFacts facts;
  return block.buffer_id != 0 && block.kind == kind && block.context == &current_context() &&
         !ask_about(block.address, facts) && facts.buffer_id == block.buffer_id;
}

/// Waits as a free would: other devices may be using the block as well.
Status wait_for_devices() {
  CLEAT_TRY(cu.cuCtxSynchronize());
  if (device_count() == 1) return {};
  for (const Context* other : known_contexts()) {
    if (other == &current_context() || !is_live_primary(*other)) continue;
    const ContextScope scope(other->handle);
    CLEAT_TRY(cu.cuCtxSynchronize());
  }
  return {};
}

}  // namespace

void add_block(Block block, bool reusable) {
  block.context = &current_context();
  PointerFacts facts;
  if (reusable && block.context->primary && block.bytes <= cache_limit() &&
      !ask_about(block.address, facts)) {
    block.buffer_id = facts.buffer_id;
  }
  ledger().add(block);
}

void* reuse_block(BlockKind kind, std::size_t bytes, unsigned flags) {
  if (cache_limit() == 0) return nullptr;
  return ledger().reuse({nullptr, kind, bytes, flags, &current_context()});
}

void never_cache(void* address) {
  PointerFacts facts;
  if (cache_limit() != 0 && !ask_about(address, facts))
    ledger().never_cache(pointer_to(facts.start));
}

Status free_block(void* address, BlockKind kind, Status context_status) {
  const bool in_callback = context_status == cudaErrorNotPermitted;
  if (!in_callback) CLEAT_TRY(context_status);
  if (address == nullptr) return {};
  Block block{address, kind};
  Ledger::State state = ledger().find(address, block);
  if (state == Ledger::State::freed && !in_callback) {
    // Another device may have been reset since, and the address given to another library.
    forget_ended_contexts();
    state = ledger().find(address, block);
  }
  if (state == Ledger::State::freed) return refusal_to_free(kind);
  if (in_callback || must_defer()) return defer_free(block, state, kind);

  // The record goes first, because another thread may be given the address as soon as it is free.
  const bool ours = state == Ledger::State::live;
  if (ours && ledger().take(address) != state) return refusal_to_free(kind);
  Status status;
  if (may_cache(block, kind) && !wait_for_devices()) {
    free_all(ledger().cache(block, cache_limit()));
  } else {
    status = free_in_driver(address, kind);
  }
  if (status == cudaErrorNotPermitted) return defer_free(block, state, kind);
  if (status && ours && freed_as(block.kind) != kind) ledger().add(block);
  if (!status) settle_deferred_frees();
  return status;
}

bool remove_block(void* address) { return ledger().take(address) != Ledger::State::freed; }

void settle_deferred_frees() {
  // The wait that led here may have outlasted the exit handler.
  if (ledger().holds_freed_blocks() && !must_defer() &&
      driver::gate_state() == driver::GateState::open) {
    free_all(ledger().take_deferred(current_context()));
  }
}

bool reclaim_blocks() {
  const bool any_deferred = free_all(ledger().take_deferred(current_context()));
  return free_all(ledger().take_cached(current_context())) || any_deferred;
}

void bound_deferred_pinned_memory() {
  if (ledger().deferred_pinned_bytes() > kMostDeferredPinnedBytes) {
    free_all(ledger().take_deferred(current_context()));
  }
}

void forget_blocks(const Context& context) { ledger().forget(context); }

BlockTotal live_blocks(BlockKind kind) { return ledger().total(kind); }

bool holds_freed_blocks() { return ledger().holds_freed_blocks(); }

}  // namespace cleat::cudart
