#include "memory/live_bytes.hpp"

#include <algorithm>
#include <mutex>

namespace cleat::memory {

void LiveBytes::add(unsigned stripe, std::size_t bytes) noexcept {
  std::atomic<std::size_t>& credit = credits_[stripe].bytes;
  for (std::size_t have = credit.load(std::memory_order_relaxed); have >= bytes;) {
    if (credit.compare_exchange_weak(have, have - bytes)) return;
  }
  const std::lock_guard lock(lock_);
  total_ += bytes;
  credits_[stripe].drawn += bytes;
  if (total_ <= peak_) return;
  call_in_credit();
  peak_ = std::max(peak_, total_);
}

std::size_t LiveBytes::now() noexcept {
  const std::lock_guard lock(lock_);
  call_in_credit();
  return total_;
}

std::size_t LiveBytes::peak() noexcept {
  const std::lock_guard lock(lock_);
  return peak_;
}

void LiveBytes::call_in_credit() noexcept {
  for (Credit& credit : credits_) {
    if (credit.bytes == 0) continue;
    const std::size_t unspent = credit.bytes.exchange(0);
    credit.drawn -= unspent;
    total_ -= unspent;
  }
}

}  // namespace cleat::memory
