#pragma once

#include <span>

#include "work/graph.hpp"

namespace cleat::work {

/// Lends a stream and some buffers to other code. They are held until it is released, and whatever
/// was queued meanwhile then counts as a use of them all. No context closes it.
class Borrow final : public core::Object {
 public:
  static constexpr core::KindSet kKinds = core::kinds(core::Kind::borrow);
  static constexpr const char* kNoun = "borrow";

  Borrow(Handle queue, std::span<const Handle> buffers);
  ~Borrow() override;

  CUstream raw_stream() const noexcept {
    return capture_ ? capture_->raw() : stream_->timeline().raw();
  }
  CUcontext raw_context() const noexcept { return stream_->timeline().context().raw(); }
  CUdeviceptr address(std::size_t index) const { return regions_.at(index)->address; }

  /// Makes the context current on this thread, and puts back the one that was.
  void enter();
  void leave() noexcept;

 private:
  Hold<Stream> stream_;
  Hold<Capture> capture_;
  std::vector<Hold<memory::Region>> regions_;
  CUcontext previous_ = nullptr;
};

}  // namespace cleat::work
