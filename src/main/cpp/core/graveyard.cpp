#include "core/graveyard.hpp"

#include <utility>

#include "os/machine.hpp"

namespace cleat::core {

template <typename T>
std::vector<T> Graveyard::take(std::vector<T>& from) noexcept {
  const std::lock_guard lock(mutex_);
  return std::exchange(from, {});
}

void Graveyard::add_module(CUmodule module) {
  const std::lock_guard lock(mutex_);
  modules_.push_back(module);
}

void Graveyard::add_memory(const Memory& memory) {
  const std::lock_guard lock(mutex_);
  memory_.push_back(memory);
  memory_bytes_ += memory.bytes;
}

void Graveyard::unload_modules(const Disposal& disposal) noexcept {
  for (CUmodule module : take(modules_)) {
    if (disposal.intact()) CLEAT_GIVE_BACK(cuModuleUnload, module);
  }
}

void Graveyard::free_memory(const Disposal& disposal) noexcept {
  const std::lock_guard turn(freeing_);
  for (const Memory& memory : take(memory_)) {
    if (memory.registered) {
      void* pages = reinterpret_cast<void*>(memory.address);
      if (disposal.intact()) CLEAT_GIVE_BACK(cuMemHostUnregister, pages);
      os::unmap_pages(pages, memory.bytes);
    } else if (disposal.intact()) {
      CLEAT_GIVE_BACK(cuMemFree, memory.address);
    }
    memory_bytes_ -= memory.bytes;
  }
}

void Graveyard::adopt_modules(Graveyard& other) {
  for (CUmodule module : other.take(other.modules_)) add_module(module);
}

}  // namespace cleat::core
