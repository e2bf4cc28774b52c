#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <set>

namespace cleat::sim {

/// What a program has said about some pages of managed memory.
struct PageHints {
  struct Place {
    bool operator==(const Place&) const = default;

    int type = CU_MEM_LOCATION_TYPE_INVALID;
    int id = CU_DEVICE_INVALID;
  };

  bool read_mostly = false;
  Place preferred;
  Place last_prefetch;
  /// Devices, and CU_DEVICE_CPU.
  std::set<int> accessed_by;
};

/// By address. Each entry holds up to the next one.
using ManagedHints = std::map<std::uint64_t, PageHints>;

}  // namespace cleat::sim
