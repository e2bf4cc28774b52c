#include "memory/ordered_frees.hpp"

#include <algorithm>

namespace cleat::memory {

void OrderedFrees::add(const lifetime::Timeline& stream, std::size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  Bytes& own = streams_[&stream];
  own.freed += bytes;
  own.counted += bytes;
}

void OrderedFrees::remove(const lifetime::Timeline& stream, std::size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  const auto found = streams_.find(&stream);
  Bytes& own = found->second;
  own.freed -= bytes;
  const std::size_t left = std::min(own.counted, own.freed);
  release(own.counted - left);
  own.counted = left;
  if (own.freed == 0) streams_.erase(found);
}

std::size_t OrderedFrees::take(const lifetime::Timeline* stream, std::size_t most) noexcept {
  if (stream == nullptr) return 0;
  const std::lock_guard lock(mutex_);
  const auto found = streams_.find(stream);
  if (found == streams_.end()) return 0;
  const std::size_t bytes = std::min(found->second.counted, most);
  found->second.counted -= bytes;
  return bytes;
}

void OrderedFrees::put_back(const lifetime::Timeline* stream, std::size_t bytes) noexcept {
  if (bytes == 0) return;
  const std::lock_guard lock(mutex_);
  // The stream may have passed some of its frees meanwhile.
  if (const auto found = streams_.find(stream); found != streams_.end()) {
    Bytes& own = found->second;
    const std::size_t kept = std::min(bytes, own.freed - own.counted);
    own.counted += kept;
    bytes -= kept;
  }
  release(bytes);
}

void OrderedFrees::release(std::size_t bytes) noexcept {
  taken_.release(bytes);
  asked_.release(bytes);
}

}  // namespace cleat::memory
