#pragma once

#include <memory>
#include <vector>

#include "core/retirement.hpp"
#include "core/wait.hpp"
#include "memory/pool.hpp"
#include "memory/staging.hpp"

namespace cleat::memory {

/// What all the Cleat contexts on one driver context share: its pools, its staging memory, and what
/// is waiting to be given back. domains.hpp opens and ends them.
class Domain {
 public:
  Domain(CUdevice device, bool isolated);

  /// Makes the driver objects. If it throws, end() gives back those that were made.
  void begin();

  /// Gives everything back. Returns whether others keep the driver context alive, in which case the
  /// retired modules are still in the graveyard.
  bool end();

  core::DriverContext& context() noexcept { return *context_; }
  Pool& pool(Place place) noexcept { return place == Place::device ? device_pool_ : pinned_pool_; }
  Staging& staging() noexcept { return staging_; }
  core::Graveyard& graveyard() noexcept { return graveyard_; }
  core::Retirement& retirement() noexcept { return retirement_; }
  std::size_t device_bytes() const noexcept { return device_bytes_; }
  std::size_t free_device_bytes();

  /// A stream that never has work queued on it, for allocating and freeing.
  CUstream service() const noexcept { return service_; }

  /// The timeline of a stream that a context has made or wrapped.
  std::shared_ptr<core::Timeline> follow(CUstream stream, bool foreign);

  /// The timeline of someone else's stream, which may be a name for a different one on each thread.
  /// See Note [Foreign streams].
  std::shared_ptr<core::Timeline> borrow(CUstream stream);

  /// Collects once, waiting up to `patience` for the turn. Returns whether it had one.
  bool collect(core::Nanos patience = {});

  /// Shrinks the pools to what is in use, and `spare` bytes. It never waits.
  void trim(std::size_t spare);

  /// Releases what lies in the graveyard. These wait for every kernel on the device.
  void unload_retired_modules();
  void free_retired_memory();

  /// Looks at every stream of ours, and returns whether all of them have finished their work.
  bool streams_idle();

  /// Waits for the work that they have been given so far.
  void await_streams();

 private:
  std::vector<std::shared_ptr<core::Timeline>> timelines();

  const std::shared_ptr<core::DriverContext> context_;
  CUstream service_ = nullptr;
  std::size_t device_bytes_ = 0;
  core::Graveyard graveyard_;
  core::Retirement retirement_;
  Pool device_pool_;
  Pool pinned_pool_;
  Staging staging_;

  std::mutex timelines_mutex_;
  std::vector<std::weak_ptr<core::Timeline>> timelines_;
};

}  // namespace cleat::memory
