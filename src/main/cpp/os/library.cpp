#include "os/library.hpp"

#include <dlfcn.h>

namespace cleat::os {

void* open_library(const std::string& path, std::string& error) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) error = dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) noexcept { return dlsym(library, name); }

std::string own_folder() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&own_folder), &info);
  const std::string path = info.dli_fname == nullptr ? "" : info.dli_fname;
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

}  // namespace cleat::os
