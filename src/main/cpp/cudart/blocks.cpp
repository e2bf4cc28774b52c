#include "cudart/blocks.hpp"

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

#include "cudart/call.hpp"
#include "cudart/capture.hpp"
#include "cudart/free_window.hpp"
#include "cudart/ledger.hpp"
#include "cudart/pointer.hpp"
#include "os/process.hpp"

namespace cleat::cudart {
namespace {

constexpr std::size_t kMostDeferredPinnedBytes = std::size_t{1} << 30;

/// Threads that have taken blocks out of the ledger, and not yet freed them all.
constinit std::atomic<int> batches_under_way{0};

Ledger& ledger() { return immortal<Ledger>(); }

std::size_t cache_limit() {
  static const std::size_t limit = os::size_setting("CLEAT_CUDART_CACHE", 0);
  return limit;
}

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

/// False if another library has freed or reset the block, so that its address may be another's.
bool is_same_block(const Block& block) {
  PointerFacts facts;
  return block.buffer_id == 0 ||
         (!ask_about(block.address, facts) && facts.buffer_id == block.buffer_id);
}

/// Frees the blocks that `take` removes from the ledger. Their frees were already reported as done.
template <typename Take>
void free_batch(Take take) {
  struct Batch {
    Batch() { ++batches_under_way; }
    ~Batch() { --batches_under_way; }
  } const batch;
  for (const Block& block : take()) {
    if (!is_same_block(block)) continue;
    if (const Status status = free_in_driver(block.address, block.kind)) {
      os::log_once("a deferred free failed: " + driver::describe(CUresult(status.code)));
    }
  }
}

void free_deferred(const Context& context) {
  free_batch([&] { return ledger().take_deferred(context); });
}

/// Runs a step with each context current that is known to be alive, the thread's own first.
template <typename Step>
Status in_each_context(Step step) {
  CLEAT_TRY(step(current_context()));
  if (device_count() == 1) return {};
  for (const Context* other : known_contexts()) {
    if (other == &current_context() || !is_live_primary(*other)) continue;
    const ContextScope scope(other->handle);
    CLEAT_TRY(step(*other));
  }
  return {};
}

/// Checks the free of another library's block as far as that is possible without making it.
Status identify(Block& block, BlockKind kind) {
  PointerFacts facts;
  CLEAT_TRY(ask_about(block.address, facts));
  const bool on_host = facts.type == CU_MEMORYTYPE_HOST && facts.managed == 0;
  if (facts.start != address_of(block.address) || on_host != (kind == BlockKind::pinned)) {
    return cudaErrorInvalidValue;
  }
  block = {block.address, kind, facts.bytes, 0, &current_context(), facts.buffer_id};
  return {};
}

/// In a callback the driver answers no questions, so only a block of our own can be deferred there.
Status defer_free(Block block, bool ours, BlockKind kind, bool in_callback) {
  const bool may_ask = !in_callback && !is_array(kind);
  if (ours && freed_as(block.kind) == kind) {
    PointerFacts facts;
    if (may_ask && !ask_about(block.address, facts)) block.buffer_id = facts.buffer_id;
  } else if (may_ask) {
    CLEAT_TRY(identify(block, kind));
  } else {
    return ours ? refusal_to_free(kind) : cudaErrorNotPermitted;
  }
  return ledger().defer(block) ? Status() : refusal_to_free(kind);
}

bool may_cache(const Block& block, BlockKind kind) {
  return block.buffer_id != 0 && block.kind == kind && block.context == &current_context() &&
         is_same_block(block);
}

/// Waits as a free would: other devices may be using the block as well.
Status wait_for_devices() {
  return in_each_context([](const Context&) { return cu.cuCtxSynchronize(); });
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
  const bool ours = state == Ledger::State::live;
  if (in_callback) return defer_free(block, ours, kind, true);
  const FreeWindow window;
  // There is no way to check an array that is not ours, so the driver gets it at once.
  if (!window && (ours || !is_array(kind))) return defer_free(block, ours, kind, false);

  // The record goes first, because another thread may be given the address as soon as it is free.
  if (ours && ledger().take(address) != state) return refusal_to_free(kind);
  Status status;
  if (may_cache(block, kind) && !wait_for_devices()) {
    free_batch([&] { return ledger().cache(block, cache_limit()); });
  } else {
    status = free_in_driver(address, kind);
  }
  if (status && ours && freed_as(block.kind) != kind) ledger().add(block);
  if (!status) settle_deferred_frees();
  return status;
}

bool remove_block(void* address) { return ledger().take(address) != Ledger::State::freed; }

void settle_deferred_frees() {
  // The wait that led here may have outlasted the exit handler.
  if (!ledger().holds_freed_blocks() || driver::gate_state() != driver::GateState::open) return;
  if (const FreeWindow window{}) free_deferred(current_context());
}

bool reclaim_blocks() {
  if (!ledger().has_ever_held_any()) return false;
  in_each_context([](const Context& context) {
    free_deferred(context);
    free_batch([&] { return ledger().take_cached(context); });
    return Status();
  });
  // Another thread may have taken the blocks first. With the cache on, short batches never cease.
  for (int i = 0; batches_under_way != 0 && (cache_limit() == 0 || i < 10'000); ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

void bound_deferred_pinned_memory() {
  if (ledger().deferred_pinned_bytes() <= kMostDeferredPinnedBytes) return;
  in_each_context([](const Context& context) {
    free_deferred(context);
    return Status();
  });
}

void forget_blocks(const Context& context) { ledger().forget(context); }

BlockTotal live_blocks(BlockKind kind) { return ledger().total(kind); }

bool holds_freed_blocks() { return ledger().holds_freed_blocks(); }

}  // namespace cleat::cudart
