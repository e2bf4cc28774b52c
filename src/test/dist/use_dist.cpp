#include <cleat/cleat.hpp>

int main() {
  auto gpu = cleat::Context::open(0);
  auto buffer = gpu.allocate(64);
  return buffer.size() == 64 ? 0 : 1;
}
