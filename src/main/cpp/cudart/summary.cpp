#include "cudart/summary.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "cudart/blocks.hpp"
#include "cudart/context.hpp"
#include "cudart/launcher/run.hpp"
#include "driver/gate.hpp"
#include "os/process.hpp"

namespace cleat::cudart {

constinit bool summary_wanted = false;
constinit std::atomic<std::uint64_t> calls_served{0};

namespace {

[[gnu::constructor]] void read_log_setting() {
  const std::string setting = os::environment("CLEAT_LOG").value_or("");
  summary_wanted = setting == "summary";
  if (!summary_wanted && !setting.empty()) {
    os::log_once("CLEAT_LOG=" + setting + " is ignored: the only value is summary");
  }
}

void list_item(std::string& list, std::size_t count, const std::string& what,
               std::size_t bytes = 0) {
  if (count == 0) return;
  list += (list.empty() ? "" : ", ") + std::to_string(count) + " " + what + (count > 1 ? "s" : "");
  if (bytes != 0) list += " (" + std::to_string(bytes) + " bytes)";
}

/// Runs after the destructors of the program and of every library that depends on us, so what they
/// release is not reported. It calls nothing in the driver.
[[gnu::destructor]] void print_summary() {
  if (calls_served == 0 || driver::gate_state() == driver::GateState::forked) return;
  std::string left;
  for (const auto& [kind, name] : {std::pair{BlockKind::device, "device block"},
                                   {BlockKind::managed, "managed block"},
                                   {BlockKind::pooled, "stream-ordered block"},
                                   {BlockKind::pinned, "pinned block"},
                                   {BlockKind::array, "array"},
                                   {BlockKind::mipmap, "mipmapped array"}}) {
    const BlockTotal total = live_blocks(kind);
    list_item(left, total.count, name, total.bytes);
  }
  std::size_t streams = 0;
  std::size_t events = 0;
  for (Context* context : known_contexts()) {
    streams += context->streams.live_count();
    events += context->events.live_count();
  }
  list_item(left, streams, "stream");
  list_item(left, events, "event");
  std::fprintf(stderr, "cleat: served %s calls; left allocated: %s\n",
               std::to_string(calls_served).c_str(), left.empty() ? "nothing" : left.c_str());
}

}  // namespace

void announce_use() {
  static constinit std::atomic<bool> announced{false};
  if (announced.exchange(true)) return;
  const char* path = secure_getenv(launcher::kReceiptVariable);
  const int receipt = path == nullptr ? -1 : open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
  if (receipt < 0) return;
  // A failure costs only a needless warning.
  [[maybe_unused]] const auto written = write(receipt, "y", 1);
  close(receipt);
}

}  // namespace cleat::cudart
