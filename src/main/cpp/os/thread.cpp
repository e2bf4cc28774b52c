#include "os/thread.hpp"

#include <pthread.h>

#include <csignal>

namespace cleat::os {

void BackgroundThread::start(const char* name, std::function<void()> body) {
  if (thread_.joinable()) thread_.join();
  running_ = true;
  try {
    thread_ = std::thread([this, name, body = std::move(body)] {
      sigset_t signals;
      sigfillset(&signals);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, fault);
      pthread_sigmask(SIG_SETMASK, &signals, nullptr);
      pthread_setname_np(pthread_self(), name);
      body();
      running_ = false;
    });
  } catch (...) {
    running_ = false;
    throw;
  }
}

bool BackgroundThread::reap() noexcept {
  if (running()) return false;
  if (thread_.joinable()) thread_.join();
  return true;
}

}  // namespace cleat::os
