#pragma once

#include "cleat/c/launch.h"
#include "resources/kernel.hpp"
#include "submit/operation.hpp"

namespace cleat::resources {

/// Checks a texture or a surface of `region` against what the kernel does with it, orders the
/// operation, and returns what the kernel is given. See Note [Textures].
std::uint64_t bind_texture(submit::Operation& operation, memory::Region& region,
                           const Kernel& kernel, const cleat_value& value);

}  // namespace cleat::resources
