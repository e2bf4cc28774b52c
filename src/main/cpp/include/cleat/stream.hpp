#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "cleat/borrow.hpp"
#include "cleat/event.hpp"
#include "cleat/graph.hpp"
#include "cleat/launch_config.hpp"
#include "cleat/module.hpp"

namespace cleat {

namespace detail {

/// A kernel argument: bytes, or a buffer.
struct Argument {
  const void* bytes;
  std::size_t size;
  Range buffer;
};

CLEAT_API Argument argument(const DeviceSpan& buffer) noexcept;
CLEAT_API Argument argument(const PinnedSpan& buffer) noexcept;

template <typename T>
  requires(!std::is_base_of_v<DeviceSpan, T> && !std::is_base_of_v<PinnedSpan, T>)
Argument argument(const T& value) noexcept {
  static_assert(std::is_trivially_copyable_v<T>, "A kernel argument is a buffer or plain data.");
  if constexpr (std::is_null_pointer_v<T>) {
    static constexpr std::uint64_t kNull = 0;
    return {&kNull, sizeof kNull, {}};
  } else {
    return {&value, sizeof(T), {}};
  }
}

}  // namespace detail

/// A queue of work. Calls return once their work is queued, unless they say otherwise. A copy takes
/// the whole source, and refuses a smaller target.
class CLEAT_API Stream {
 public:
  /// Stream-ordered memory, the fast kind. Its first use on another stream waits on the device.
  DeviceBuffer allocate(std::size_t bytes) const;

  /// Allocates and copies.
  DeviceBuffer upload(std::span<const std::byte> from) const;

  void copy(const DeviceSpan& from, const DeviceSpan& to) const;
  void copy(const PinnedSpan& from, const DeviceSpan& to) const;
  void copy(const DeviceSpan& from, const PinnedSpan& to) const;

  /// `from` has been read when this returns.
  void copy(std::span<const std::byte> from, const DeviceSpan& to) const;

  /// The data has arrived when this returns.
  void copy(const DeviceSpan& from, std::span<std::byte> to) const;

  void fill_bytes(const DeviceSpan& buffer, std::uint8_t value) const;
  void fill_ints(const DeviceSpan& buffer, std::int32_t value) const;

  /// Arguments are buffers, nullptr and plain data. Their count and sizes are checked.
  template <typename... Arguments>
  void launch(const Kernel& kernel, const LaunchConfig& config,
              const Arguments&... arguments) const {
    const std::array<detail::Argument, sizeof...(Arguments)> list{detail::argument(arguments)...};
    launch_list(kernel, config, list);
  }

  void launch(const Graph& graph) const;

  void record(const Event& event) const;
  void wait_for(const Event& event) const;

  /// Waits for the work queued so far.
  void synchronize() const;

  /// Makes a graph of the launches, fills and buffer copies that `body` queues here on this thread.
  /// Until it returns, other calls on the stream throw StateError, and leave the capture whole.
  Graph capture(const std::function<void()>& body) const;

  /// Lends this stream and some buffers to other CUDA code. In a capture, its work is captured.
  template <typename... Buffers>
    requires((std::is_base_of_v<DeviceSpan, Buffers> || std::is_base_of_v<PinnedSpan, Buffers>) &&
             ...)
  Borrow borrow(const Buffers&... buffers) const {
    const std::array<detail::Handle, sizeof...(Buffers)> list{
        detail::argument(buffers).buffer.handle...};
    return borrow_list(list);
  }

  /// Queued work still runs.
  void close() const noexcept { owner_.close(); }

 private:
  friend detail::Access;
  explicit Stream(detail::Handle handle) noexcept : owner_(handle) {}

  void launch_list(const Kernel& kernel, const LaunchConfig& config,
                   std::span<const detail::Argument> arguments) const;

  Borrow borrow_list(std::span<const detail::Handle> buffers) const;

  detail::Owner owner_;
};

}  // namespace cleat
