#include "lifetime/blocking_frees.hpp"

#include <utility>

namespace cleat::lifetime {

std::vector<CUmodule> BlockingFrees::take_modules() noexcept {
  const std::lock_guard lock(mutex_);
  return std::exchange(modules_, {});
}

void BlockingFrees::add_module(CUmodule module) {
  const std::lock_guard lock(mutex_);
  modules_.push_back(module);
}

void BlockingFrees::add(std::size_t bytes, Free free) {
  const std::lock_guard lock(mutex_);
  memory_.push_back({bytes, std::move(free)});
  memory_bytes_ += bytes;
}

void BlockingFrees::unload_modules(const ReleaseScope& scope) noexcept {
  for (CUmodule module : take_modules()) {
    if (scope.intact()) CLEAT_GIVE_BACK(cuModuleUnload, module);
  }
}

void BlockingFrees::free_memory(const ReleaseScope& scope, util::Nanos patience) noexcept {
  const std::lock_guard turn(freeing_);
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  // What is added meanwhile is left, so that other threads cannot keep this one here.
  for (std::size_t left = memory_.size(); left > 0; --left) {
    Memory memory = std::move(memory_.front());
    memory_.pop_front();
    lock.unlock();
    std::exchange(memory.free, nullptr)(scope);
    memory_bytes_ -= memory.bytes;
    if (std::chrono::steady_clock::now() - start >= patience) return;
    lock.lock();
  }
}

void BlockingFrees::adopt_modules(BlockingFrees& other) {
  for (CUmodule module : other.take_modules()) add_module(module);
}

}  // namespace cleat::lifetime
