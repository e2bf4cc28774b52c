#pragma once

#include <cuda.h>

#include <vector>

#include "lifetime/timeline.hpp"

namespace cleat::memory {

/// The bytes from `begin` up to `end`.
struct AddressRange {
  CUdeviceptr begin;
  CUdeviceptr end;

  bool overlaps(const AddressRange& other) const noexcept {
    return begin < other.end && other.begin < end;
  }
  bool operator==(const AddressRange&) const = default;
};

/// For each byte, the last ticket of one stream that did one kind of thing to it. Tickets that have
/// finished are forgotten, so its size is bounded by the work that a stream's queue has room for.
class RangeTickets {
 public:
  /// The latest ticket for any byte of the range, or 0.
  lifetime::Ticket latest(const AddressRange& range) const noexcept;

  /// The ticket is no earlier than any that has been set.
  void set(const AddressRange& range, lifetime::Ticket ticket, const lifetime::Timeline& stream);

  std::size_t capacity() const noexcept { return parts_.capacity(); }

 private:
  struct Part {
    AddressRange range;
    lifetime::Ticket ticket;
  };

  [[gnu::noinline]] void insert(const AddressRange& range, lifetime::Ticket ticket,
                                const lifetime::Timeline& stream);
  std::size_t first_ending_after(CUdeviceptr address) const noexcept;
  void make_room(const lifetime::Timeline& stream);

  /// In the order of their addresses. No two overlap.
  std::vector<Part> parts_;
};

}  // namespace cleat::memory
