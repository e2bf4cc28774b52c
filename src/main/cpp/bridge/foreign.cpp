#include "bridge/foreign.hpp"

#include "bridge/status.hpp"
#include "work/foreign.hpp"

using namespace cleat;
using bridge::guarded;

int64_t cleat_farewell_create() noexcept { return guarded(work::new_farewell); }

int64_t cleat_wrap_memory(int64_t context, int64_t address, int64_t size,
                          int64_t farewell) noexcept {
  return guarded([&] { return work::wrap_memory(context, address, size, farewell); });
}

int64_t cleat_wrap_stream(int64_t context, int64_t stream, int64_t farewell) noexcept {
  return guarded(
      [&] { return work::wrap_stream(context, reinterpret_cast<CUstream>(stream), farewell); });
}
