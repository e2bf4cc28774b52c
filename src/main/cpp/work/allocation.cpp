#include "work/allocation.hpp"

#include "work/submission.hpp"

namespace cleat::work {
namespace {

constexpr auto kPatienceForQueuedWork = std::chrono::seconds(2);

/// Whichever of these a handle opens.
struct Source {
  explicit Source(Handle handle) {
    if (core::kind_of(handle) == core::Kind::context || handle == 0) {
      context = Use<Context>(handle);
    } else {
      open_queue(handle, stream, capture);
    }
  }

  Context& owner() const noexcept {
    if (capture) return capture->owner();
    return stream ? stream->owner() : *context;
  }

  Use<Context> context;
  Use<Stream> stream;
  Use<Capture> capture;
};

}  // namespace

Handle try_allocate(Handle source, std::size_t size, memory::Place place) {
  const Source from(source);
  // A graph can be replayed on any stream, so what is allocated for it is not stream-ordered.
  core::Timeline* order = from.stream && !from.capture ? &from.stream->timeline() : nullptr;
  Hold<memory::Block> block = from.owner().allocator(place).try_allocate(size, order);
  return block ? from.owner().publish(std::move(block)) : 0;
}

Handle allocate(Handle source, std::size_t size, memory::Place place,
                std::optional<core::Nanos> patience) {
  Handle buffer = try_allocate(source, size, place);
  if (buffer != 0) return buffer;
  const auto settled = [&] {
    const bool hope = patience || Source(source).owner().allocator(place).memory_returning(size);
    buffer = try_allocate(source, size, place);
    return buffer != 0 || !hope;
  };
  core::poll_until(settled, patience.value_or(kPatienceForQueuedWork));
  if (buffer != 0) return buffer;
  throw OutOfMemory(CUDA_ERROR_OUT_OF_MEMORY,
                    Source(source).owner().allocator(place).describe_shortage(size));
}

std::optional<memory::Pool::Growth> pool_growth(Handle source, memory::Place place) {
  return Source(source).owner().allocator(place).growth();
}

Use<memory::Block> use_pinned(Handle pinned) {
  Use<memory::Block> block(pinned);
  if (!block->pinned()) throw std::invalid_argument("The buffer is not pinned memory.");
  return block;
}

}  // namespace cleat::work
