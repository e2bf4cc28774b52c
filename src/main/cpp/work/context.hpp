#pragma once

#include <array>
#include <optional>

#include "cleat/context_options.hpp"
#include "core/handle_table.hpp"
#include "memory/allocator.hpp"

namespace cleat::work {

using core::Handle;
using core::Hold;
using core::Use;

/// What the device allows a launch.
struct LaunchLimits {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
};

/// One owner of resources, with its own budget. Its streams, events and modules hold it.
class Context final : public core::Object {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::context);
  static constexpr const char* kNoun = "context";

  Context(memory::DomainRef domain, const ContextOptions& options);
  ~Context() override { stop_caching(); }

  memory::Domain& domain() const noexcept { return *domain_; }
  const memory::DomainRef& domain_ref() const noexcept { return domain_; }
  core::DriverContext& driver() const noexcept { return domain_->context(); }
  core::OwnerId id() const noexcept { return id_; }
  const LaunchLimits& launch_limits() const noexcept { return launch_limits_; }

  memory::Allocator& allocator(memory::Place place) const noexcept {
    return place == memory::Place::device ? *device_memory_ : *pinned_memory_;
  }

  /// Counts the streams that a closing thread waits for.
  const std::shared_ptr<std::atomic<int>>& stream_count() const noexcept { return stream_count_; }

  /// Gives something that this context made its handle.
  Handle publish(Hold<core::Object> object) const {
    return core::HandleTable::publish(std::move(object), id_);
  }

  void stop_caching() noexcept;

  MemoryStats statistics() const noexcept;
  void trim() const;

 private:
  const memory::DomainRef domain_;
  const core::OwnerId id_;
  const LaunchLimits launch_limits_;
  std::shared_ptr<memory::Allocator> device_memory_;
  std::shared_ptr<memory::Allocator> pinned_memory_;
  const std::shared_ptr<std::atomic<int>> stream_count_ = std::make_shared<std::atomic<int>>(0);
};

Handle open_context(int ordinal, const ContextOptions& options);

/// A resource that holds its context until it has been given back.
template <typename Base>
class ContextResource : public Base {
 public:
  Context& owner() const noexcept { return *owner_; }

 protected:
  template <typename... Arguments>
  explicit ContextResource(Context& owner, Arguments&&... arguments)
      : Base(std::forward<Arguments>(arguments)...), owner_(core::hold(owner)) {}

  void retire() noexcept override { owner_->domain().retirement().add(*this); }

 private:
  const Hold<Context> owner_;
};

}  // namespace cleat::work
