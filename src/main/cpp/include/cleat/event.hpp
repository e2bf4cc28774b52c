#pragma once

#include <chrono>

#include "cleat/handle.hpp"

namespace cleat {

/// A point in a stream's work, set by Stream::record. One that was never recorded is done.
class CLEAT_API Event {
 public:
  bool done() const;
  void synchronize() const;

  /// The device's time between two events that are done.
  std::chrono::duration<double> elapsed_since(const Event& start) const;

  void close() const noexcept { owner_.close(); }

 private:
  friend detail::Access;
  explicit Event(detail::Handle handle) noexcept : owner_(handle) {}

  detail::Owner owner_;
};

}  // namespace cleat
