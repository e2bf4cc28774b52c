#include "memory/parallel_copy.hpp"

#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "driver/gate.hpp"
#include "os/machine.hpp"
#include "os/platform.hpp"
#include "os/process.hpp"
#include "os/thread.hpp"
#include "os/uncached_copy.hpp"

namespace cleat::memory {
namespace {

using namespace std::chrono_literals;

/// At the end of a job, the other threads wait for the last slice.
constexpr std::size_t kSliceBytes = std::size_t{32} << 10;

/// Each thread that wakes spins for a while, so a small copy wakes only those that it can use.
constexpr std::size_t kBytesForAThread = std::size_t{128} << 10;

/// The pieces of one transfer follow each other within this time, so a thread spins through it.
constexpr auto kSpinBetweenJobs = 200us;
constexpr auto kIdleLife = 2s;

struct Job {
  const SliceCopier* copy = nullptr;
  std::size_t bytes = 0;
  std::size_t slice_bytes = 0;
};

/// Works on one copy at a time. The caller takes slices too, so a slow start costs nothing.
class CopyPool {
 public:
  bool try_copy(const Job& job) noexcept {
    const std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn || threads_.empty() || driver::gate_state() != driver::GateState::open) return false;
    job_ = job;
    const auto slices = static_cast<long>((job.bytes + job.slice_bytes - 1) / job.slice_bytes);
    unfinished_ = slices;
    unclaimed_ = slices;
    wake(job.bytes / std::max(job.slice_bytes, kBytesForAThread) - 1);
    work();
    util::poll_until([this] { return unfinished_ == 0; });
    return true;
  }

  void stop(util::Nanos patience) noexcept {
    std::unique_lock turn(turn_, std::defer_lock);
    if (!util::poll_until([&] { return turn.try_lock(); }, patience)) return;
    stopping_ = true;
    notify();
    for (os::BackgroundThread& thread : threads_) {
      util::poll_until([&] { return thread.reap(); }, patience);
    }
    stopping_ = false;
  }

 private:
  void wake(std::size_t wanted) noexcept {
    if (sleepers_ > 0) {
      const std::lock_guard lock(sleep_mutex_);
      const auto started = std::ranges::count_if(threads_, &os::BackgroundThread::running);
      for (auto awake = started - sleepers_;
           std::cmp_less(awake, std::min(wanted, threads_.size())); ++awake) {
        wakeup_.notify_one();
      }
    }
    for (std::size_t i = 0; i < std::min(wanted, threads_.size()); ++i) {
      if (threads_[i].running()) continue;
      try {
        threads_[i].start("cleat-copy", [this] { serve(); });
      } catch (const std::exception&) {
        return;  // The copy goes on with the threads that there are.
      }
    }
  }

  void notify() noexcept {
    const std::lock_guard lock(sleep_mutex_);
    wakeup_.notify_all();
  }

  /// A claimed slice keeps its job from ending, so the job's fields are stable while it is copied.
  void work() noexcept {
    for (long left = unclaimed_; left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      const std::size_t offset = (left - 1) * job_.slice_bytes;
      (*job_.copy)(offset, std::min(job_.slice_bytes, job_.bytes - offset));
      --unfinished_;
      left = unclaimed_;
    }
  }

  void serve() {
    const auto called = [this] { return unclaimed_ > 0 || stopping_; };
    while (!stopping_) {
      work();
      if (util::poll_until(called, kSpinBetweenJobs)) continue;
      std::unique_lock lock(sleep_mutex_);
      ++sleepers_;
      const bool needed = wakeup_.wait_for(lock, kIdleLife, called);
      --sleepers_;
      if (!needed) return;
    }
  }

  std::mutex turn_;
  std::vector<os::BackgroundThread> threads_{copy_threads() - 1};
  Job job_;
  std::atomic<long> unclaimed_{0};
  std::atomic<long> unfinished_{0};

  std::mutex sleep_mutex_;
  os::ConditionVariable wakeup_;
  std::atomic<int> sleepers_{0};
  std::atomic<bool> stopping_{false};
};

constinit std::atomic<CopyPool*> started_pool{nullptr};

CopyPool& copy_pool() {
  static CopyPool* const instance = started_pool = new CopyPool;
  return *instance;
}

}  // namespace

std::size_t copy_threads() {
  const std::size_t processors = os::usable_processors();
  const std::size_t usual = std::clamp<std::size_t>(processors * 3 / 4, 1, 12);
  return std::clamp<std::size_t>(os::size_setting("CLEAT_COPY_THREADS", usual), 1, 64);
}

void serial_copy(void* to, const void* from, std::size_t bytes, Stores stores) noexcept {
  if (stores == Stores::uncached) {
    os::uncached_copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

void copy_in_slices(std::size_t bytes, std::size_t slice_bytes, const SliceCopier& copy) noexcept {
  if (bytes == 0) return;
  if (bytes < kSmallestSharedCopy || !copy_pool().try_copy({&copy, bytes, slice_bytes}))
    copy(0, bytes);
}

void parallel_copy(void* to, const void* from, std::size_t bytes, Stores stores) noexcept {
  const auto copy = [&](std::size_t offset, std::size_t size) {
    serial_copy(static_cast<std::byte*>(to) + offset, static_cast<const std::byte*>(from) + offset,
                size, stores);
  };
  // By reference, it needs no allocation.
  copy_in_slices(bytes, kSliceBytes, std::cref(copy));
}

void stop_copy_threads(util::Nanos patience) noexcept {
  if (CopyPool* started = started_pool) started->stop(patience);
}

}  // namespace cleat::memory
