#pragma once

#include "core/disposal.hpp"
#include "core/graveyard.hpp"

namespace cleat::memory {

enum class Place { device, pinned };

/// Where memory comes from: a private pool of the driver, which grows, frees and shrinks without
/// waiting for running kernels. A driver without such pools gives plain allocations, whose frees do
/// wait and so go to the graveyard.
class Pool {
 public:
  Pool(Place place, core::DriverContext& context, core::Graveyard& graveyard) noexcept
      : place_(place), context_(context), graveyard_(graveyard) {}

  /// The context must be entered for this and for both kinds of allocation.
  void create();
  void destroy() noexcept;

  bool stream_ordered() const noexcept { return pool_ != nullptr; }

  /// Returns 0 if there is no room. The memory is usable in the order of `stream`.
  CUdeviceptr allocate_on(CUstream stream, std::size_t bytes);

  /// The same, usable at once. `service` never has work queued, so nothing waits.
  CUdeviceptr allocate_now(CUstream service, std::size_t bytes);

  void free(CUdeviceptr address, std::size_t bytes, core::Disposal& disposal) noexcept;

  /// Gives unused memory back to the system, but for `spare` bytes. Needs a Disposal.
  void trim(std::size_t spare) noexcept;

 private:
  CUdeviceptr allocate_plain(std::size_t bytes);

  const Place place_;
  core::DriverContext& context_;
  core::Graveyard& graveyard_;
  CUmemoryPool pool_ = nullptr;
};

}  // namespace cleat::memory
