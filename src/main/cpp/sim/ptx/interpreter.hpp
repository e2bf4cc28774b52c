#pragma once

#include "sim/ptx/code.hpp"

namespace cleat::sim::ptx {

class Interpreter final : public Program {
 public:
  explicit Interpreter(Module module) : module_(std::move(module)) {}

  const std::vector<KernelInfo>& kernels() const override { return module_.kernel_infos; }
  const std::vector<VariableInfo>& variables() const override { return module_.variables; }
  void initialise(std::span<const u64> addresses) const override;
  void run(const Launch& launch, Memory& memory) const override;

 private:
  Module module_;
};

}  // namespace cleat::sim::ptx
