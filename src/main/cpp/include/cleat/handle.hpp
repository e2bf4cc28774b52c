#pragma once

#include <cstdint>
#include <utility>

#include "cleat/export.hpp"

/// Parts of the inline code. Programs do not name them.
namespace cleat::detail {

/// Names an object of the core. Using a stale one throws StateError.
using Handle = std::uint64_t;

CLEAT_API void release(Handle handle) noexcept;

/// Lets the library make and read its public objects.
struct Access;

/// The one move-only owner. Releasing never waits, and is safe on any thread and at any time: in a
/// static or thread-local destructor, in a callback, during a capture and in a forked child.
class Owner {
 public:
  Owner() = default;
  explicit Owner(Handle handle) noexcept : handle_(handle) {}
  Owner(Owner&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  Owner& operator=(Owner other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owner() { close(); }

  Handle get() const noexcept { return handle_; }
  void close() const noexcept {
    if (handle_ != 0) release(handle_);
  }

 private:
  Handle handle_ = 0;
};

/// A range of a buffer or of a module's variables.
struct Range {
  Handle handle = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

}  // namespace cleat::detail
