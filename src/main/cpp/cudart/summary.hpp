#pragma once

#include <atomic>
#include <cstdint>

/// What the drop-in tells the outside: CLEAT_LOG=summary, and `cleat run`.
namespace cleat::cudart {

/// Read from the environment when the library is loaded.
extern constinit bool summary_wanted;
extern constinit std::atomic<std::uint64_t> calls_served;

inline void count_call() {
  if (summary_wanted) calls_served.fetch_add(1, std::memory_order_relaxed);
}

/// Lets `cleat run` know that the program has reached us.
void announce_use();

}  // namespace cleat::cudart
