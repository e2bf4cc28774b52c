// A plugin on plain cudart. With LEGACY_GL it starts as code written for CUDA 4 does.
#include "plugin.hpp"

// cuda_gl_interop.h declares these, but needs OpenGL's own headers.
extern "C" cudaError_t cudaGLSetGLDevice(int device);
extern "C" cudaError_t cudaGraphicsGLRegisterImage(cudaGraphicsResource_t* resource,
                                                   unsigned texture, unsigned target,
                                                   unsigned flags);

namespace {

constexpr unsigned kTexture2d = 0x0DE1;

__global__ void count_from(unsigned* texels, unsigned first) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  texels[i] = first + i;
}

}  // namespace

int plugin_start() {
#ifdef LEGACY_GL
  PLUGIN_TRY(cudaGLSetGLDevice(0));
#endif
  PLUGIN_TRY(cudaFree(nullptr));
  return cudaSuccess;
}

int plugin_draw(unsigned texture, int side, unsigned first) {
  const size_t row = side * sizeof(unsigned);
  unsigned* texels = nullptr;
  cudaGraphicsResource_t screen = nullptr;
  cudaArray_t array = nullptr;
  PLUGIN_TRY(cudaMalloc(&texels, row * side));
  count_from<<<side, side>>>(texels, first);
  PLUGIN_TRY(cudaGraphicsGLRegisterImage(&screen, texture, kTexture2d, 0));
  PLUGIN_TRY(cudaGraphicsMapResources(1, &screen));
  PLUGIN_TRY(cudaGraphicsSubResourceGetMappedArray(&array, screen, 0, 0));
  PLUGIN_TRY(cudaMemcpy2DToArray(array, 0, 0, texels, row, row, side, cudaMemcpyDeviceToDevice));
  PLUGIN_TRY(cudaGraphicsUnmapResources(1, &screen));
  PLUGIN_TRY(cudaGraphicsUnregisterResource(screen));
  PLUGIN_TRY(cudaFree(texels));
  return cudaSuccess;
}
