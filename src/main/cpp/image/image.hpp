#pragma once

#include <cstddef>
#include <span>
#include <string>

/// The file formats of GPU code. The core and the simulator share this; it calls neither.
namespace cleat::image {

/// The largest module that Cleat loads.
inline constexpr std::size_t kMaxBytes = std::size_t{1} << 30;

/// Returns the bytes to hand to the driver, which takes no length with an image: every offset and
/// length in a cubin or fatbin is known to lie inside them, and PTX is plain text that ends at the
/// string's own terminator.
/// Throws std::invalid_argument with what is wrong.
std::string checked(std::span<const std::byte> file);

}  // namespace cleat::image
