#pragma once

#include "cleat/stream.hpp"

/// Parts of the inline code of jni.hpp. Each makes a second owner of what a handle names.
namespace cleat::detail {

CLEAT_API DeviceBuffer share_device_buffer(const Range& range);
CLEAT_API PinnedBuffer share_pinned_buffer(const Range& range);
CLEAT_API Stream share_stream(const Range& range);

}  // namespace cleat::detail
