#pragma once

#include "cleat/c/array.h"
#include "lifetime/object.hpp"

namespace cleat::resources {

/// Returns 0 when memory is short.
Handle try_allocate_array(Handle context, const cleat_array_shape& wanted);

}  // namespace cleat::resources
