#pragma once

#include <pthread.h>

#include <chrono>
#include <ctime>
#include <mutex>

namespace cleat::os {

/// A condition variable for waits with a time-out. With glibc 2.17's interface, those of
/// std::condition_variable follow the wall clock, and last longer by as much as it is set back.
class ConditionVariable {
 public:
  ConditionVariable() noexcept {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&handle_, &attributes);
    pthread_condattr_destroy(&attributes);
  }
  ~ConditionVariable() { pthread_cond_destroy(&handle_); }
  ConditionVariable(const ConditionVariable&) = delete;
  ConditionVariable& operator=(const ConditionVariable&) = delete;

  void notify_one() noexcept { pthread_cond_signal(&handle_); }
  void notify_all() noexcept { pthread_cond_broadcast(&handle_); }

  void wait(std::unique_lock<std::mutex>& lock) {
    pthread_cond_wait(&handle_, lock.mutex()->native_handle());
  }

  template <typename Done>
  void wait(std::unique_lock<std::mutex>& lock, Done done) {
    while (!done()) wait(lock);
  }

  /// The steady clock is CLOCK_MONOTONIC.
  void wait_until(std::unique_lock<std::mutex>& lock, std::chrono::steady_clock::time_point end) {
    const std::chrono::nanoseconds time = end.time_since_epoch();
    const timespec deadline{time.count() / std::nano::den, time.count() % std::nano::den};
    pthread_cond_timedwait(&handle_, lock.mutex()->native_handle(), &deadline);
  }

  template <typename Done>
  bool wait_for(std::unique_lock<std::mutex>& lock, std::chrono::nanoseconds time, Done done) {
    const auto end = std::chrono::steady_clock::now() + time;
    while (!done()) {
      if (std::chrono::steady_clock::now() >= end) return false;
      wait_until(lock, end);
    }
    return true;
  }

 private:
  pthread_cond_t handle_;
};

}  // namespace cleat::os
