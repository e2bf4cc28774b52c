#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "bridge/bridge.hpp"
#include "cleat/handle.hpp"

namespace cleat::bridge {

/// Turns the exception in flight into a negative status.
std::int64_t current_error() noexcept;

/// A result that cleat_text_take reads.
std::int64_t text(std::string value);

inline std::string string_of(const std::int8_t* bytes, std::int32_t size) {
  return size > 0 ? std::string(reinterpret_cast<const char*>(bytes), size) : std::string();
}

inline detail::Range range_of(std::int64_t handle, std::int64_t offset,
                              std::int64_t size) noexcept {
  return {static_cast<std::uint64_t>(handle), static_cast<std::uint64_t>(offset),
          static_cast<std::uint64_t>(size)};
}

/// Fills an array of results.
inline void write(std::int64_t* out, std::initializer_list<std::size_t> values) noexcept {
  for (const std::size_t value : values) *out++ = static_cast<std::int64_t>(value);
}

/// The body of every bridge function.
template <typename Body>
std::int64_t guarded(Body&& body) noexcept {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
      body();
      return 0;
    } else {
      return static_cast<std::int64_t>(body());
    }
  } catch (...) {
    return current_error();
  }
}

}  // namespace cleat::bridge
