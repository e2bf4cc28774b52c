// A small whole program, for the ways of putting one on the drop-in.
#include <cstdio>

#include "kernels.hpp"

int main() {
  int value = 0;
  cudaGetDevice(&value);
  cudaFree(nullptr);
  cudaDeviceReset();
  void* cell = nullptr;
  if (cudaMalloc(&cell, sizeof value) == cudaSuccess) {
    dropin::fill(static_cast<int*>(cell), 1, 42);
    cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
    cudaFree(cell);
  }
  std::printf("%s %d\n", cudaGetErrorName(cudaGetLastError()), value);
}
