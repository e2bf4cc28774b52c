// A machine on which a trainer and this process use every device, and 100 MiB are free.
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace {

struct Process {
  unsigned id;
  std::uint64_t bytes;
  unsigned instances[2];
};

constexpr unsigned kTrainer = 4'194'305;  // Above any real process's number.

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlSystemGetDriverVersion(char* text, unsigned room) {
  std::snprintf(text, room, "580.1.2");
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const void** device) {
  *device = &kTrainer;
  return std::strlen(uuid) == 40 && std::strncmp(uuid, "GPU-", 4) == 0 && uuid[27] == '-' ? 0 : 6;
}

int nvmlDeviceGetMemoryInfo(void*, std::uint64_t* total_free_used) {
  total_free_used[1] = 100 << 20;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void*, unsigned* count, Process* processes) {
  processes[0] = {static_cast<unsigned>(getpid()), 1 << 20};
  processes[1] = {kTrainer, 1900 << 20};
  *count = 2;
  return 0;
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(void*, unsigned* count, Process* processes) {
  processes[0] = {kTrainer, UINT64_MAX};
  *count = 1;
  return 0;
}

int nvmlSystemGetProcessName(unsigned, char* name, unsigned room) {
  std::snprintf(name, room, "/opt/\"caf\xc3\xa9\"/train\xff\\");
  return 0;
}
}
