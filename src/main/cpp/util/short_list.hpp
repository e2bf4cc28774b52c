#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace cleat::util {

/// A list for the hot paths, which takes no memory from the heap while it has few members, and does
/// not touch the room that it leaves unused.
template <typename T, std::size_t Room>
class ShortList {
 public:
  ShortList() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero the room.
  ShortList(ShortList&& other) noexcept { take(other); }
  ShortList& operator=(ShortList&& other) noexcept {
    clear();
    take(other);
    return *this;
  }
  ~ShortList() { clear(); }

  /// Makes the member in its place, which is faster than copying one that has just been written.
  template <typename... Arguments>
  T& add(Arguments&&... arguments) {
    if (count_ == capacity_) [[unlikely]] {
      grow();
    }
    T* added = new (end()) T{std::forward<Arguments>(arguments)...};
    ++count_;
    return *added;
  }

  void keep_first(std::size_t count) noexcept {
    std::destroy(begin() + count, end());
    count_ = count;
  }

  std::size_t size() const noexcept { return count_; }
  T* begin() noexcept { return members_; }
  T* end() noexcept { return members_ + count_; }
  const T* begin() const noexcept { return members_; }
  const T* end() const noexcept { return members_ + count_; }

 private:
  T* own_room() noexcept { return reinterpret_cast<T*>(room_); }

  void clear() noexcept {
    keep_first(0);
    if (capacity_ > Room) std::allocator<T>().deallocate(members_, capacity_);
    members_ = own_room();
    capacity_ = Room;
  }

  void take(ShortList& other) noexcept {
    if (other.capacity_ == Room) {
      std::uninitialized_move(other.begin(), other.end(), members_);
      count_ = other.count_;
      other.clear();
      return;
    }
    members_ = std::exchange(other.members_, other.own_room());
    capacity_ = std::exchange(other.capacity_, Room);
    count_ = std::exchange(other.count_, 0);
  }

  [[gnu::noinline]] void grow() {
    const std::size_t count = count_;
    T* larger = std::allocator<T>().allocate(2 * count);
    std::uninitialized_move(begin(), end(), larger);
    clear();
    members_ = larger;
    capacity_ = 2 * count;
    count_ = count;
  }

  T* members_ = own_room();
  std::size_t count_ = 0;
  std::size_t capacity_ = Room;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  alignas(T) std::byte room_[Room * sizeof(T)];
};

/// Room for `size` values, which are undefined. Up to `Room` of them take no memory from the heap.
template <typename T, std::size_t Room>
class Scratch {
 public:
  explicit Scratch(std::size_t size) : large_(size > Room ? size : 0) {}

  T* data() noexcept { return large_.empty() ? small_.data() : large_.data(); }

 private:
  std::array<T, Room> small_;
  std::vector<T> large_;
};

}  // namespace cleat::util
