#pragma once

#include "work/context.hpp"
#include "work/farewell.hpp"

/// What other code owns, and what we share with it.
namespace cleat::work {

/// Device memory that other code owns. It serves wherever a buffer does, and counts against no
/// limit.
class ForeignBuffer : public ContextResource<memory::Region> {
 public:
  ForeignBuffer(Context& context, CUdeviceptr start, std::size_t bytes, Farewell::Signal farewell)
      : ContextResource(context, core::Kind::foreign_buffer, context.driver()),
        farewell_(std::move(farewell)) {
    address = start;
    size = bytes;
  }

  void dispose(core::Disposal& disposal) noexcept override {
    Farewell::say(farewell_, disposal);
    delete this;
  }

 private:
  const Farewell::Signal farewell_;
};

/// A handle to wait on, for one of the two functions below.
Handle new_farewell();

/// Both check with the driver that the thing is in the context. `farewell` may be 0.
Handle wrap_memory(Handle context, CUdeviceptr address, std::size_t size, Handle farewell);
Handle wrap_stream(Handle context, CUstream stream, Handle farewell);

/// A second handle of a buffer or stream, which no context closes or waits for.
Handle share_region(Handle region);
Handle share_stream(Handle stream);

}  // namespace cleat::work
