#include <cstddef>
#include <cstdint>

#include "targets.hpp"

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                                                     std::size_t size) {
  cleat::fuzz::CLEAT_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
