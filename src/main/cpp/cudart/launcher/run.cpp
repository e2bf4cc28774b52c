#include "cudart/launcher/run.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

namespace cleat::launcher {
namespace {

// The statuses that env(1) and the shell use.
constexpr int kOwnFailure = 125;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

constexpr std::array kRelayedSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

void complain(const std::string& what) {
  std::fprintf(stderr, "cleat: %s: %s\n", what.c_str(), std::strerror(errno));
}

/// Empty if the drop-in is missing.
std::string preload_path() {
  std::error_code ignored;
  const std::filesystem::path root =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  const std::string library = "/lib/cudart/libcudart.so.13";
  std::string path = root.string() + library;
  if (access(path.c_str(), R_OK) != 0) {
    complain("the drop-in should be at " + path);
    return {};
  }
  if (path.find_first_of(" :$") == std::string::npos) return path;
  // LD_PRELOAD has no way to quote those, so the folder is named by a descriptor of ours.
  const int folder = open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(folder) + library;
}

/// A temporary file that shows whether the drop-in was used. Without one, there is no warning.
class Receipt {
 public:
  Receipt() {
    const char* folder = std::getenv("TMPDIR");
    path_ = std::string(folder != nullptr ? folder : "/tmp") + "/cleat-run-XXXXXX";
    file_ = mkostemp(path_.data(), O_CLOEXEC);
    if (file_ >= 0) setenv(kReceiptVariable, path_.c_str(), 1);
  }
  ~Receipt() {
    if (file_ >= 0) unlink(path_.c_str());
  }
  Receipt(const Receipt&) = delete;
  Receipt& operator=(const Receipt&) = delete;

  bool is_blank() const {
    struct stat facts{};
    return fstat(file_, &facts) == 0 && facts.st_size == 0;
  }

 private:
  std::string path_;
  int file_;
};

/// Returns the wait status. A signal from the terminal has reached the program by itself.
int relay_signals_until_end(pid_t program, const sigset_t& signals) {
  for (int status = 0;;) {
    siginfo_t signal{};
    if (sigwaitinfo(&signals, &signal) < 0) continue;
    if (signal.si_signo != SIGCHLD) {
      if (signal.si_code != SI_KERNEL) kill(program, signal.si_signo);
    } else if (waitpid(program, &status, WNOHANG) == program) {
      return status;
    }
  }
}

int run_and_watch(char** command) {
  const Receipt receipt;
  sigset_t signals;
  sigset_t original;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int signal : kRelayedSignals) sigaddset(&signals, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, &original);
  const pid_t program = fork();
  if (program < 0) {
    complain("no process could be started");
    return W_EXITCODE(kOwnFailure, 0);
  }
  if (program == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &original, nullptr);
    execvp(command[0], command);
    const int status = errno == ENOENT ? kNotFound : kCannotExecute;
    complain(command[0]);
    _exit(status);
  }
  const int status = relay_signals_until_end(program, signals);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  if (receipt.is_blank() && code != kNotFound && code != kCannotExecute) {
    std::fprintf(stderr,
                 "cleat: %s never used Cleat's runtime. If it has CUDA's runtime linked in, as is "
                 "nvcc's default, link it with `-cudart shared`. It must be built for CUDA 13.\n",
                 command[0]);
  }
  return status;
}

void die_of(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
}

}  // namespace

int run(char** command) {
  std::string preload = preload_path();
  if (preload.empty()) return kOwnFailure;
  // Ours goes last, because a sanitizer's runtime insists on being first.
  const char* others = std::getenv("LD_PRELOAD");
  if (others != nullptr && *others != '\0') preload = std::string(others) + ":" + preload;
  setenv("LD_PRELOAD", preload.c_str(), 1);
  const int status = run_and_watch(command);
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  die_of(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace cleat::launcher
