#pragma once

#include <cuda.h>

#include <cstddef>
#include <mutex>
#include <vector>

namespace cleat::lifetime {

class DriverContext;

/// The untimed events that mark points on streams. Giving one back calls no driver function.
class EventPool {
 public:
  CUevent take(DriverContext& context);
  void give(CUevent event) noexcept;

  bool all_returned();

  /// Destroys all but `keep` idle events. The context must be current.
  void shrink(std::size_t keep) noexcept;

 private:
  std::mutex mutex_;
  std::vector<CUevent> idle_;
  std::size_t lent_ = 0;
};

}  // namespace cleat::lifetime
