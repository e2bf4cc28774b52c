#pragma once

#include "sim/driver/allocation.hpp"
#include "sim/ptx/image.hpp"

namespace cleat::sim {

/// A texture object or a surface object.
struct ImageObject : Object {
  /// "texture object 0xd0000000010".
  std::string name() const;

  ptx::ImageObject for_kernels;
  /// Held by identity, so the object is of no use once this is freed, whatever takes its address.
  AllocationPtr memory;
  CUDA_RESOURCE_DESC resource{};
  CUDA_TEXTURE_DESC sampling{};
  /// Running kernels that have used it.
  int users = 0;
};

/// The object that a kernel of `context` names. Throws ptx::Failure if the kernel cannot use it.
std::shared_ptr<ImageObject> image_object_for_kernel(const Context& context, std::uint64_t handle);

}  // namespace cleat::sim
