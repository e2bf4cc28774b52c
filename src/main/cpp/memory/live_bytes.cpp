#include "memory/live_bytes.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

namespace cleat::memory {

void LiveBytes::add(unsigned stripe, std::size_t bytes) noexcept {
  if (const std::lock_guard own(lock_of(stripe)); try_add_locked(stripe, bytes)) return;
  const std::lock_guard lock(lock_);
  {
    const std::lock_guard own(lock_of(stripe));
    credits_[stripe].drawn += bytes;
  }
  in_use_ |= 1U << stripe;
  total_ += bytes;
  if (total_ <= peak_) return;
  call_in_credit();
  peak_ = std::max(peak_, total_);
}

void LiveBytes::remove(unsigned stripe, std::size_t bytes) noexcept {
  const std::lock_guard own(lock_of(stripe));
  remove_locked(stripe, bytes);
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
  for (unsigned stripes = in_use_; stripes != 0; stripes &= stripes - 1) {
    Credit& credit = credits_[std::countr_zero(stripes)];
    const std::lock_guard own(credit.lock);
    credit.drawn -= credit.bytes;
    total_ -= std::exchange(credit.bytes, 0);
  }
}

}  // namespace cleat::memory
