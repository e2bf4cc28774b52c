#pragma once

#include <chrono>
#include <filesystem>

#include "cleat/context_options.hpp"
#include "cleat/stream.hpp"

namespace cleat {

/// An owner of GPU resources, with its own budget. Unless it is isolated it uses the device's
/// primary context, like cudart and other libraries. No call changes the thread's current context.
///
/// Destroying it never waits, and leaves what it made usable. close() ends all of that too.
class CLEAT_API Context {
 public:
  static Context open(int device, const ContextOptions& options = {});

  /// The context's own stream.
  const Stream& stream() const noexcept { return stream_; }

  Stream new_stream() const;
  Event new_event() const;

  /// Device memory that any stream can use at once.
  DeviceBuffer allocate(std::size_t bytes) const;

  PinnedBuffer allocate_pinned(std::size_t bytes) const;

  /// At the limit, waits up to `patience` for others to close theirs.
  PinnedBuffer allocate_pinned(std::size_t bytes, std::chrono::nanoseconds patience) const;

  /// Loads PTX, a cubin or a fatbin. This may wait for running kernels.
  Module load_module(std::span<const std::byte> image) const;
  Module load_module(const std::filesystem::path& file) const;

  MemoryStats memory_stats() const;

  /// Gives unused memory back to the system, and unloads closed modules. This may wait for running
  /// kernels.
  void trim() const;

  /// Closes everything that the context made, and waits for its own streams.
  void close() const noexcept;

 private:
  Context(detail::Owner owner, Stream stream) noexcept
      : owner_(std::move(owner)), stream_(std::move(stream)) {}

  detail::Owner owner_;
  Stream stream_;
};

}  // namespace cleat
