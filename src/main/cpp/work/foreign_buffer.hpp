#pragma once

#include "work/context.hpp"

namespace cleat::work {

/// Device memory that other code owns. It serves wherever a buffer does, and counts against no
/// limit. Nothing is checked here: the maker answers for the range.
class ForeignBuffer : public ContextResource<memory::Region> {
 public:
  ForeignBuffer(Context& context, CUdeviceptr start, std::size_t bytes)
      : ContextResource(context, core::Kind::foreign_buffer, context.driver()) {
    address = start;
    size = bytes;
  }

  void dispose(core::Disposal&) noexcept override { delete this; }
};

}  // namespace cleat::work
