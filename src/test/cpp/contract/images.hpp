#pragma once

#include "harness.hpp"

/// Arrays, textures and surfaces of single floats. The caller destroys them.
namespace contract {

inline CUarray float_array(std::size_t width, std::size_t height, std::size_t depth = 0,
                           unsigned flags = 0) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor{width, height, depth, CU_AD_FORMAT_FLOAT, 1, flags};
  CUarray array = nullptr;
  EXPECT_OK(cuArray3DCreate(&array, &descriptor));
  return array;
}

inline CUDA_MEMCPY3D copy_to_array(CUarray array, const void* packed, std::size_t row_bytes,
                                   std::size_t height, std::size_t depth = 1) {
  return {.srcMemoryType = CU_MEMORYTYPE_HOST,
          .srcHost = packed,
          .srcPitch = row_bytes,
          .srcHeight = height,
          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
          .dstArray = array,
          .WidthInBytes = row_bytes,
          .Height = height,
          .Depth = depth};
}

inline CUDA_RESOURCE_DESC resource_of(CUarray array) {
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {.reserved = {}}};
  resource.res.array.hArray = array;
  return resource;
}

/// Two rows of eight floats.
inline CUDA_RESOURCE_DESC pitched_resource(CUdeviceptr memory, std::size_t pitch = 32) {
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_PITCH2D, {.reserved = {}}};
  resource.res.pitch2D = {memory, CU_AD_FORMAT_FLOAT, 1, 8, 2, pitch};
  return resource;
}

inline CUtexObject texture_over(const CUDA_RESOURCE_DESC& resource) {
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture = 0;
  EXPECT_OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  return texture;
}

inline CUsurfObject surface_over(CUarray array) {
  const CUDA_RESOURCE_DESC resource = resource_of(array);
  CUsurfObject surface = 0;
  EXPECT_OK(cuSurfObjectCreate(&surface, &resource));
  return surface;
}

inline CUfunction kernel_named(const Gpu& gpu, const char* name) {
  CUfunction kernel = nullptr;
  EXPECT_OK(cuModuleGetFunction(&kernel, gpu.module, name));
  return kernel;
}

/// Queues a 2D sample on the GPU's stream, and returns where it will be.
inline float* start_sample(Gpu& gpu, CUtexObject texture, float x = 0, float y = 0) {
  auto* value = reinterpret_cast<float*>(gpu.pinned_ints(1));
  EXPECT_OK(launch(kernel_named(gpu, "sample"), 1, gpu.stream, texture, x, y, value));
  return value;
}

inline float sample(Gpu& gpu, CUtexObject texture, float x, float y) {
  const float* value = start_sample(gpu, texture, x, y);
  EXPECT_OK(cuStreamSynchronize(gpu.stream));
  return *value;
}

}  // namespace contract
