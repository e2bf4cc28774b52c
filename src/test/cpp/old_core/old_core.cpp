// Every other function of the bridge is missing, so a call of one ends the process.
#include <string_view>

#include "bridge/bridge.hpp"

constexpr std::string_view kRelease = "0.1.0";

int64_t cleat_bridge_version() noexcept { return 1; }

int64_t cleat_core_version() noexcept { return 1; }

int64_t cleat_text_size(int64_t /*text*/) noexcept { return kRelease.size(); }

int64_t cleat_text_take(int64_t /*text*/, int8_t* out) noexcept {
  kRelease.copy(reinterpret_cast<char*>(out), kRelease.size());
  return 0;
}
