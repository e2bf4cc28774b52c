#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// Texture and surface objects, as the driver describes them to a kernel.
namespace cleat::sim::ptx {

struct TexelFormat {
  enum Kind : std::uint8_t { kUnsigned, kSigned, kFloat };

  unsigned bytes() const { return channel_bytes * channels; }

  Kind kind = kUnsigned;
  unsigned channel_bytes = 1;
  unsigned channels = 1;
};

/// Texels in memory, row after row.
struct Image {
  /// As on a GPU, a 1D array is a plane of one row, unless it is layered.
  enum class Layout : std::uint8_t { kLinear, kPlane, kVolume, kRowLayers, kPlaneLayers };

  bool layered() const { return layout >= Layout::kRowLayers; }
  std::uint64_t row_bytes() const { return std::uint64_t{size[0]} * format.bytes(); }
  std::byte* row(std::uint64_t y, std::uint64_t z) const {
    return reinterpret_cast<std::byte*>(address + (z * size[1] + y) * pitch);
  }

  Layout layout = Layout::kPlane;
  TexelFormat format;
  std::uint64_t address = 0;
  /// In texels, and at least 1. The third counts planes or layers.
  std::array<std::uint32_t, 3> size{1, 1, 1};
  std::uint64_t pitch = 0;
  /// Only surface instructions tell it from a plane of one row.
  bool is_1d_array = false;
};

/// In the order of CUaddress_mode.
enum class AddressMode : std::uint8_t { kWrap, kClamp, kMirror, kBorder };

struct Sampling {
  std::array<AddressMode, 3> address_modes{};
  bool linear = false;
  bool normalized_coordinates = false;
  /// Whether 8 and 16-bit integers stay integers. Otherwise they are scaled to floats.
  bool as_integers = false;
  /// The bits of four floats, or of four integers where the results are integers.
  std::array<std::uint32_t, 4> border{};
};

struct ImageObject {
  bool is_surface = false;
  Image image;
  Sampling sampling;  ///< A texture's.
};

}  // namespace cleat::sim::ptx
