#pragma once

#include <cuda_runtime_api.h>

#include "require.hpp"

inline void check(cudaError_t status,
                  std::source_location place = std::source_location::current()) {
  if (status != cudaSuccess) require(false, cudaGetErrorName(status), place);
}

template <typename T>
T* allocate(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return static_cast<T*>(memory);
}
