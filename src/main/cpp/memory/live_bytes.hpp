#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "os/spin_lock.hpp"
#include "os/stripe.hpp"

namespace cleat::memory {

inline constexpr unsigned kStripes = 16;

/// An exact count with an exact peak, which threads can change without sharing a cache line. Bytes
/// that are removed stay in the total as their stripe's credit, and adding spends credit first. The
/// total never passes the peak, so spending credit cannot set a new one.
class LiveBytes {
 public:
  void add(unsigned stripe, std::size_t bytes) noexcept;
  void remove(unsigned stripe, std::size_t bytes) noexcept { credits_[stripe].bytes += bytes; }

  std::size_t now() noexcept;
  std::size_t peak() noexcept;

  /// One stripe's share. It takes no lock, so it may be out by the calls in flight.
  std::size_t in_stripe(unsigned stripe) const noexcept {
    const std::size_t drawn = credits_[stripe].drawn.load(std::memory_order_relaxed);
    return drawn - std::min(drawn, credits_[stripe].bytes.load(std::memory_order_relaxed));
  }

 private:
  struct alignas(os::kCacheLine) Credit {
    std::atomic<std::size_t> bytes{0};
    /// The stripe's part of the total.
    std::atomic<std::size_t> drawn{0};
  };

  void call_in_credit() noexcept;

  std::array<Credit, kStripes> credits_;
  os::SpinLock lock_;
  std::size_t total_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace cleat::memory
