// Kernels for textures and for what needs a real GPU, in a module of their own; managed variables.
#include <cooperative_groups.h>

#include "fixtures.hpp"

namespace differential {

__managed__ int managed_total = 5;

__global__ void fetch_texels(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}

__global__ void sample(cudaTextureObject_t texture, float* out, float x, float y, float level) {
  *out = tex2DLod<float>(texture, x, y, level);
}

__global__ void surface_add(cudaSurfaceObject_t surface, int operand) {
  const int offset = threadIdx.x * sizeof(int);
  surf2Dwrite(surf2Dread<int>(surface, offset, 0) + operand, surface, offset, 0);
}

__global__ void grid_sum(int* data) {
  atomicAdd(data, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x + threadIdx.x == 0) data[1] = data[0];
}

__global__ void cluster_size(int* out) {
#if __CUDA_ARCH__ >= 900
  *out = __clusterSizeInBlocks();
#endif
}

__global__ void count_down(cudaGraphConditionalHandle handle, int* rounds) {
  ++rounds[1];
  cudaGraphSetConditional(handle, --rounds[0] > 0);
}

__global__ void double_total() { managed_total *= 2; }

__global__ void greet(int number) { printf("device\t\tprintf\t%d\n", number); }

const void* const kFetch = reinterpret_cast<const void*>(fetch_texels);
const void* const kSample = reinterpret_cast<const void*>(sample);
const void* const kSurfaceAdd = reinterpret_cast<const void*>(surface_add);
const void* const kGridSum = reinterpret_cast<const void*>(grid_sum);
const void* const kClusterSize = reinterpret_cast<const void*>(cluster_size);
const void* const kCountDown = reinterpret_cast<const void*>(count_down);

}  // namespace differential

CASE(managed_variables, kGpuOnly) {
  // The host touches the variable before any runtime call.
  EXPECT(managed_total == 5);
  managed_total = 21;
  double_total<<<1, 1>>>();
  OK(cudaDeviceSynchronize);
  EXPECT(managed_total == 42);
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes, &attributes, &managed_total);
  SHOW(attributes.type);
  void* address = nullptr;
  std::size_t size = 0;
  int value = 9;
  TRY(cudaGetSymbolAddress, &address, managed_total);
  SHOW(address == &managed_total);
  TRY(cudaGetSymbolSize, &size, managed_total);
  SHOW(size);
  TRY(cudaMemcpyToSymbol, managed_total, &value, sizeof value);
  OK(cudaDeviceSynchronize);
  SHOW(managed_total);
  TRY(cudaMemcpyFromSymbol, &value, managed_total, 8);
  TRY(cudaFree, &managed_total);
  greet<<<1, 1>>>(7);
  OK(cudaDeviceSynchronize);
}
