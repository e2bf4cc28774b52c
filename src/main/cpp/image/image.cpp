#include "image/image.hpp"

#include <stdexcept>

#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/text.hpp"

namespace cleat::image {
namespace {

/// Entries are expanded one at a time, so this bounds time rather than memory.
constexpr std::uint64_t kMaxExpandedBytes = 4 * kMaxBytes;

void check_fatbin(std::string_view file) {
  const std::vector<FatbinEntry> entries = fatbin_entries(file);
  if (entries.empty()) throw std::invalid_argument("the fatbin holds no code");
  std::uint64_t total = 0;
  for (const FatbinEntry& entry : entries) total += entry.expanded_size;
  if (total > kMaxExpandedBytes) {
    throw std::invalid_argument("the fatbin expands to " + std::to_string(total) +
                                " bytes; the limit is " + std::to_string(kMaxExpandedBytes));
  }
  for (const FatbinEntry& entry : entries) {
    if (entry.kind == FatbinEntry::Kind::kOther) continue;
    const std::optional<std::string> code = expanded(entry);
    if (!code || entry.kind != FatbinEntry::Kind::kCubin) continue;
    try {
      check_cubin(*code);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("in the fatbin's entry for sm_" +
                                  std::to_string(entry.architecture) + ", " + error.what());
    }
  }
}

std::string guess_at(std::string_view file) {
  if (file.starts_with("\x1f\x8b") || file.starts_with("PK\3\4")) {
    return "it looks like a gzip or zip file, which must be unpacked first";
  }
  if (file.substr(0, 1 << 16).find("__global__") != std::string_view::npos) {
    return "it looks like CUDA source, which must be compiled first";
  }
  return "PTX starts with a .version line, and nvcc writes the three with -ptx, -cubin and -fatbin";
}

}  // namespace

std::string checked(std::span<const std::byte> file) {
  if (file.empty()) throw std::invalid_argument("the module is empty");
  if (file.size() > kMaxBytes) {
    throw std::invalid_argument("the module has " + std::to_string(file.size()) +
                                " bytes; the limit is " + std::to_string(kMaxBytes));
  }
  // Checking a copy keeps the result sound even if the caller's bytes are changing.
  std::string bytes(reinterpret_cast<const char*>(file.data()), file.size());
  if (bytes.starts_with(kElfMagic)) {
    check_cubin(bytes);
  } else if (bytes.starts_with(kFatbinMagic)) {
    check_fatbin(bytes);
  } else if (std::optional<std::string> text = plain_ptx(bytes)) {
    return std::move(*text);
  } else {
    throw std::invalid_argument("the module is not PTX, a cubin or a fatbin: " + guess_at(bytes));
  }
  return bytes;
}

}  // namespace cleat::image
