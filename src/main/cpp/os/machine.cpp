#include "os/machine.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

namespace cleat::os {
namespace {

constexpr const char* kGroups = "/sys/fs/cgroup";

/// The folders of this process's version 2 control group and of those above it.
std::vector<std::string> group_folders() {
  std::vector<std::string> folders{kGroups};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3); path.size() > 1; path.resize(path.rfind('/'))) {
      folders.push_back(kGroups + path);
    }
  }
  return folders;
}

/// A file's nth number. It is infinite if it is missing, "max" or negative.
double limit_in(const std::string& file, int nth = 0) {
  std::ifstream in(file);
  double value = 0;
  for (int i = 0; i <= nth; ++i) in >> value;
  return in && value > 0 ? value : HUGE_VAL;
}

}  // namespace

unsigned usable_processors() {
  cpu_set_t allowed;
  double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  const auto cap = [&](double quota, double period) {
    if (std::isfinite(quota) && std::isfinite(period)) count = std::min(count, quota / period);
  };
  for (const std::string& folder : group_folders()) {
    cap(limit_in(folder + "/cpu.max"), limit_in(folder + "/cpu.max", 1));
  }
  const std::string version1 = std::string(kGroups) + "/cpu/cpu.cfs_";
  cap(limit_in(version1 + "quota_us"), limit_in(version1 + "period_us"));
  return std::max(1U, static_cast<unsigned>(count));
}

std::size_t usable_memory() {
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const std::string& folder : group_folders()) {
    bytes = std::min(bytes, limit_in(folder + "/memory.max"));
  }
  bytes = std::min(bytes, limit_in(std::string(kGroups) + "/memory/memory.limit_in_bytes"));
  return static_cast<std::size_t>(bytes);
}

void* map_pages(std::size_t bytes) noexcept {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void unmap_pages(void* pages, std::size_t bytes) noexcept { munmap(pages, bytes); }

}  // namespace cleat::os
