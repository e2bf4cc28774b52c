#include "lifetime/reaper.hpp"

#include <mutex>

#include "driver/gate.hpp"
#include "os/platform.hpp"
#include "os/thread.hpp"

namespace cleat::lifetime {
namespace {

using namespace std::chrono_literals;

/// Releases that come faster than this are collected together, and cost their callers no wake-up.
constexpr auto kBatchInterval = 1ms;
constexpr auto kPollInterval = 3ms;
constexpr auto kRestInterval = 5s;

struct Reaper {
  std::mutex mutex;
  os::ConditionVariable wakeup;
  std::atomic<bool> signalled{false};
  os::BackgroundThread thread;
  bool looping = false;
  int users = 0;

  bool wanted() const { return users > 0 && driver::gate_state() == driver::GateState::open; }

  void loop(ReaperRound round) {
    for (bool rested = false;;) {
      signalled = false;
      const bool busy = round(rested);
      os::sleep_for(kBatchInterval);
      std::unique_lock lock(mutex);
      const auto woken = [this] { return signalled || !wanted(); };
      if (busy) {
        wakeup.wait_for(lock, kPollInterval, woken);
        rested = false;
      } else if (rested) {
        wakeup.wait(lock, woken);
        rested = false;
      } else {
        rested = !wakeup.wait_for(lock, kRestInterval, woken);
      }
      looping = wanted();
      if (!looping) return;
    }
  }
};

Reaper& reaper() {
  static auto* const instance = new Reaper;
  return *instance;
}

}  // namespace

void retain_reaper(ReaperRound round) {
  Reaper& self = reaper();
  const std::lock_guard lock(self.mutex);
  if (!self.looping) self.thread.start("cleat-reaper", [&self, round] { self.loop(round); });
  self.looping = true;
  ++self.users;
}

void release_reaper() noexcept {
  Reaper& self = reaper();
  const std::lock_guard lock(self.mutex);
  if (--self.users == 0) self.wakeup.notify_one();
}

void wake_reaper() noexcept {
  Reaper& self = reaper();
  if (self.signalled || self.signalled.exchange(true)) return;
  const std::lock_guard lock(self.mutex);
  self.wakeup.notify_one();
}

void await_reaper_end(util::Nanos patience) noexcept {
  Reaper& self = reaper();
  const auto ended = [&self] {
    const std::lock_guard lock(self.mutex);
    self.wakeup.notify_one();
    return self.wanted() || self.thread.reap();
  };
  util::poll_until(ended, patience);
}

}  // namespace cleat::lifetime
