#pragma once

#include "core/resource.hpp"

namespace cleat::memory {

/// Memory that queued work can touch: a buffer, or a module with its code and variables.
class Region : public core::Resource {
 public:
  static constexpr core::KindSet kKinds =
      core::kinds(core::Kind::device_buffer, core::Kind::pinned_buffer, core::Kind::foreign_buffer,
                  core::Kind::module);
  static constexpr const char* kNoun = "buffer";

  CUdeviceptr address = 0;
  std::size_t size = 0;

  /// What the first use on any other stream must wait for: a stream-ordered allocation.
  core::Point ready;

  /// The marker lets another stream wait for this point alone, and not for the work after it.
  void set_ready(core::Timeline& timeline, core::Ticket ticket) noexcept {
    ready.set(timeline, ticket);
    timeline.mark_before_next();
  }

  core::DriverContext& context() const noexcept { return context_; }
  bool pinned() const noexcept { return kind() == core::Kind::pinned_buffer; }

  /// Whether the memory goes away at a time that a hold on it cannot put off, so that no graph may
  /// keep it and no other owner may share it.
  virtual bool fleeting() const noexcept { return false; }
  void refuse_if_fleeting(const char* what) const;

  /// The address of a range. Throws std::out_of_range if it is not inside.
  CUdeviceptr locate(std::size_t offset, std::size_t length) const;

 protected:
  Region(core::Kind kind, core::DriverContext& context) noexcept
      : Resource(kind), context_(context) {}

 private:
  core::DriverContext& context_;
};

/// Throws std::out_of_range unless the range lies within `size` bytes.
void check_range(std::size_t offset, std::size_t length, std::size_t size);

}  // namespace cleat::memory
