// Timed waits in a process whose wall clock is set back by an hour after each reading. It prints
// each check that fails.
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cleat/cleat.hpp>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <thread>
#include <vector>

#define CHECK(condition) ((condition) || std::printf("failed: %s\n", #condition))

namespace {

using namespace std::chrono_literals;

std::atomic<int> wall_clock_readings{0};

bool has_copy_threads() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name == "cleat-copy") return true;
  }
  return false;
}

template <typename Condition>
bool eventually(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(10ms)) {
    if (holds()) return true;
  }
  return false;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int clock_gettime(clockid_t clock,
                                                                    timespec* time) noexcept {
  const auto status = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME) {
    ++wall_clock_readings;
    time->tv_sec += 3600;
  }
  return status;
}

int main() {
  setenv("CLEAT_COPY_THREADS", "4", 1);
  const auto gpu = cleat::Context::open(0);
  const std::vector<int> values(1 << 20, 1);
  const auto buffer = gpu.stream().upload(std::as_bytes(std::span(values)));
  CHECK(eventually(has_copy_threads));
  CHECK(eventually([] { return !has_copy_threads(); }));
  // The thread that releases has begun a timed wait too, whose end would not show.
  CHECK(wall_clock_readings == 0);
}
