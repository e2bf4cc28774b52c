#pragma once

#include <memory>
#include <optional>

#include "memory/live_bytes.hpp"
#include "memory/ordered_frees.hpp"
#include "memory/quota.hpp"

namespace cleat::memory {

/// One of a context's two limits, and what counts against it. Device memory, managed memory and
/// arrays share one; pinned memory has the other.
///
/// The limit bounds what is held: live, cached, or closed and waiting for queued work. It does so
/// twice. The bytes that were asked for, which the statistics give, stay within it exactly. What
/// they take once rounded may pass it by a small fixed allowance, so that a limit of a few times
/// some odd size still holds that many buffers.
struct Budget {
  static constexpr std::size_t kNoLimit = SIZE_MAX;
  static constexpr std::size_t kRoundingAllowance = std::size_t{64} << 10;

  Budget(std::optional<std::size_t> limit, std::size_t default_limit) noexcept
      : is_chosen(limit.has_value()),
        asked(limit.value_or(default_limit)),
        taken(std::min(asked.limit(), kNoLimit - kRoundingAllowance) + kRoundingAllowance) {}

  /// Whether the limit is the user's.
  const bool is_chosen;
  alignas(util::kCacheLine) Quota asked;
  Quota taken;
  LiveBytes live;
  /// Used only under a limit that the user chose.
  OrderedFrees ordered_frees{asked, taken};
};

/// Counts memory that is no Block against a budget, for as long as this exists.
class Charge {
 public:
  /// Null if there is no room.
  static std::unique_ptr<Charge> make(std::shared_ptr<Budget> budget, std::size_t size,
                                      std::size_t footprint) {
    std::unique_ptr<Charge> charge(new Charge(std::move(budget)));
    if (!charge->budget_->asked.reserve(size)) return nullptr;
    charge->size_ = size;
    if (!charge->budget_->taken.reserve(footprint)) return nullptr;
    charge->footprint_ = footprint;
    return charge;
  }

  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() {
    budget_->taken.release(footprint_);
    budget_->asked.release(size_);
  }

  /// Outside these two calls, the statistics give the memory as cached.
  void begin_life() const noexcept { budget_->live.add(0, size_); }
  void end_life() const noexcept { budget_->live.remove(0, size_); }

 private:
  explicit Charge(std::shared_ptr<Budget> budget) noexcept : budget_(std::move(budget)) {}

  const std::shared_ptr<Budget> budget_;
  std::size_t size_ = 0;
  std::size_t footprint_ = 0;
};

}  // namespace cleat::memory
