#pragma once

#include "work/context.hpp"

namespace cleat::work {

class Event final : public ContextResource<core::Resource>, public core::Awaitable {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::event);
  static constexpr const char* kNoun = "event";

  explicit Event(Context& context);

  void record(Handle stream);
  void make_wait(Handle stream);
  float milliseconds_since(const Event& start) const;

  bool done() override;
  void dispose(core::Disposal& disposal) noexcept override;

 private:
  CUevent raw_ = nullptr;
  std::atomic<bool> recorded_{false};
};

Handle create_event(Handle context);

}  // namespace cleat::work
