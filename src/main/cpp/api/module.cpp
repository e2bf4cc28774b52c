#include "api/access.hpp"

namespace cleat {

using detail::Access;

std::vector<std::size_t> Kernel::parameter_sizes() const {
  const core::Use<work::Module> open(module_);
  std::vector<std::size_t> sizes;
  for (const auto& parameter : Access::info(*this)->parameters) sizes.push_back(parameter.size);
  return sizes;
}

int Kernel::attribute(int attribute) const {
  const core::Use<work::Module> open(module_);
  return open->attribute(*Access::info(*this), attribute);
}

Kernel Module::kernel(const std::string& name) const {
  void* token = &core::Use<work::Module>(owner_.get())->kernel(name);
  return Access::make<Kernel>(owner_.get(), token);
}

DeviceSpan Module::global(const std::string& name) const {
  const auto [address, size] = core::Use<work::Module>(owner_.get())->global(name);
  return Access::make<DeviceSpan>(detail::Range{owner_.get(), address, size});
}

}  // namespace cleat
