#include <cstdio>
#include <string_view>

#include "cudart/launcher/run.hpp"

namespace {

constexpr const char* kUsage =
    "usage: cleat run PROGRAM [ARGUMENT...]   start a program on Cleat's CUDA runtime\n"
    "       cleat --version\n";

}  // namespace

int main(int count, char** arguments) {
  const std::string_view command = count > 1 ? arguments[1] : "";
  if (command == "run" && count > 2) {
    char** program = arguments + (std::string_view(arguments[2]) == "--" ? 3 : 2);
    if (*program != nullptr) return cleat::launcher::run(program);
  }
  if (command == "--version") return std::puts("cleat " CLEAT_VERSION) < 0;
  if (command == "--help" || command == "-h") return std::fputs(kUsage, stdout) < 0;
  std::fputs(kUsage, stderr);
  return 2;
}
