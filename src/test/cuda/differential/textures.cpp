// Texture and surface objects.
#include <initializer_list>

#include "fixtures.hpp"

static void show_resource(const cudaResourceDesc& got, const cudaResourceDesc& given) {
  SHOW(got.resType);
  EXPECT(got.res.linear.devPtr == given.res.linear.devPtr);
  if (got.resType == cudaResourceTypeLinear) {
    SHOW(got.res.linear.desc);
    SHOW(got.res.linear.sizeInBytes);
  } else if (got.resType == cudaResourceTypePitch2D) {
    const auto& pitched = got.res.pitch2D;
    SHOW(pitched.desc);
    SHOW(cudaExtent{pitched.width, pitched.height, pitched.pitchInBytes});
  }
}

static cudaTextureObject_t try_texture(const cudaResourceDesc& resource,
                                       const cudaTextureDesc& asked,
                                       const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t texture = 0;
  TRY(cudaCreateTextureObject, &texture, &resource, &asked, view);
  if (!succeeded()) return 0;
  cudaResourceDesc resource_back{};
  OK(cudaGetTextureObjectResourceDesc, &resource_back, texture);
  show_resource(resource_back, resource);
  // NVIDIA's runtime returns noise for the border colour, and for a view that was never given.
  cudaTextureDesc t{};
  OK(cudaGetTextureObjectTextureDesc, &t, texture);
  print(DIFFERENTIAL_SITE("sampling"), "",
        "address %d %d %d, filter %d, read %d, sRGB %d, normalized %d, anisotropy %u",
        t.addressMode[0], t.addressMode[1], t.addressMode[2], t.filterMode, t.readMode, t.sRGB,
        t.normalizedCoords, t.maxAnisotropy);
  print(DIFFERENTIAL_SITE("mipmapping"), "",
        "filter %d, bias %g, levels %g to %g, exact %d, seamless %d", t.mipmapFilterMode,
        t.mipmapLevelBias, t.minMipmapLevelClamp, t.maxMipmapLevelClamp,
        t.disableTrilinearOptimization, t.seamlessCubemap);
  cudaResourceViewDesc view_back{};
  TRY(cudaGetTextureObjectResourceViewDesc, &view_back, texture);
  if (view == nullptr) return texture;
  SHOW(view_back.format);
  SHOW(cudaExtent{view_back.width, view_back.height, view_back.depth});
  SHOW(view_back.lastMipmapLevel);
  return texture;
}

static float sample(cudaTextureObject_t texture, float x, float y, float level = 0) {
  static void* out = device_bytes(4);
  if (texture == 0) return -1;
  void* arguments[] = {&texture, &out, &x, &y, &level};
  float value = 0;
  cudaLaunchKernel(kSample, 1, 1, arguments, 0, nullptr);
  cudaMemcpy(&value, out, sizeof value, kToHost);
  return value;
}

static cudaResourceDesc array_resource(cudaArray_t array) {
  return {cudaResourceTypeArray, {.array = {array}}};
}

static void exercise_linear_textures(const float* ramp) {
  void* memory = device_bytes(1024);
  void* out = device_bytes(64);
  OK(cudaMemcpy, memory, ramp, 256, kToDevice);
  cudaResourceDesc linear{cudaResourceTypeLinear, {.linear = {memory, kFloat1, 256}}};
  cudaTextureObject_t texture = try_texture(linear, {});
  void* arguments[] = {&texture, &out};
  OK(cudaLaunchKernel, kFetch, 1, 16, arguments, 0, nullptr);
  EXPECT(same_bytes(out, ramp, 64));
  cudaResourceDesc pitched{cudaResourceTypePitch2D, {.pitch2D = {memory, kFloat1, 8, 8, 32}}};
  EXPECT(sample(try_texture(pitched, {}), 3.5, 2.5) == 19);
  pitched.res.pitch2D.pitchInBytes = 36;
  try_texture(pitched, {});
  try_texture(linear, {.filterMode = cudaFilterModeLinear});
  linear.res.linear.desc = {8, 8, 8, 0, cudaChannelFormatKindUnsigned};
  try_texture(linear, {});
  linear.res.linear = {static_cast<char*>(memory) + 4, kFloat1, 64};
  try_texture(linear, {});
  linear.resType = kBadEnum;
  try_texture(linear, {});
  std::size_t width = 0;
  OK(cudaDeviceGetTexture1DLinearMaxWidth, &width, &kFloat1, 0);
  SHOW(width);
  const cudaChannelFormatDesc no_format{};
  TRY(cudaDeviceGetTexture1DLinearMaxWidth, &width, &no_format, 0);
  TRY(cudaDeviceGetTexture1DLinearMaxWidth, &width, &kFloat1, kNoDevice);
  TRY(cudaDeviceGetTexture1DLinearMaxWidth, nullptr, &kFloat1, 0);
}

static void exercise_read_modes(std::initializer_list<cudaChannelFormatDesc> formats) {
  for (const cudaChannelFormatDesc& format : formats) {
    const cudaResourceDesc resource = array_resource(new_array(format, {8, 8, 0}));
    for (auto read : {cudaReadModeElementType, cudaReadModeNormalizedFloat}) {
      for (auto filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
        NOTE("kind %d of %d bits, read %d, filter %d", format.f, format.x, read, filter);
        try_texture(resource, {.filterMode = filter, .readMode = read});
      }
    }
  }
}

static void exercise_srgb() {
  const cudaResourceDesc colours = array_resource(new_array(kByte4, {8, 8, 0}));
  OK(cudaMemcpy2DToArray, colours.res.array.array, 0, 0, host_bytes(256, 1), 32, 32, 8, kToDevice);
  for (int srgb : {0, 1}) {
    SHOW(sample(try_texture(colours, {.readMode = cudaReadModeNormalizedFloat, .sRGB = srgb}), 1,
                1));
  }
}

static void exercise_mipmapped_textures(const float* ramp) {
  cudaMipmappedArray_t mipmap = nullptr;
  OK(cudaMallocMipmappedArray, &mipmap, &kFloat1, {4, 4, 0}, 2, 0);
  for (unsigned index : {0, 1}) {
    cudaArray_t level = nullptr;
    OK(cudaGetMipmappedArrayLevel, &level, mipmap, index);
    OK(cudaMemcpy2DToArray, level, 0, 0, ramp + 32 * index, 16, 16 >> index, 4 >> index, kToDevice);
  }
  const cudaResourceDesc resource{cudaResourceTypeMipmappedArray, {.mipmap = {mipmap}}};
  const cudaTextureDesc blended{.normalizedCoords = 1,
                                .maxAnisotropy = 2,
                                .mipmapFilterMode = cudaFilterModeLinear,
                                .maxMipmapLevelClamp = 1,
                                .disableTrilinearOptimization = 1};
  EXPECT(sample(try_texture(resource, blended), 0.1F, 0.1F, 0.5F) == 16);
  try_texture(resource,
              {.mipmapLevelBias = 0.5F, .minMipmapLevelClamp = 1, .maxMipmapLevelClamp = 1});
  const cudaResourceViewDesc view{cudaResViewFormatFloat1, 4, 4, 0, 0, 1};
  SHOW(sample(try_texture(resource, blended, &view), 0.9F, 0.9F, 1));
}

static void exercise_surfaces() {
  int values[4] = {1, 2, 3, 4};
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindSigned};
  cudaArray_t array = new_array(format, {4, 1, 0}, cudaArraySurfaceLoadStore);
  cudaResourceDesc resource = array_resource(array), back{};
  cudaSurfaceObject_t surface = 0;
  int operand = 10;
  void* arguments[] = {&surface, &operand};
  OK(cudaMemcpy2DToArray, array, 0, 0, values, 16, 16, 1, kToDevice);
  OK(cudaCreateSurfaceObject, &surface, &resource);
  OK(cudaLaunchKernel, kSurfaceAdd, 1, 4, arguments, 0, nullptr);
  OK(cudaMemcpy2DFromArray, values, 16, array, 0, 0, 16, 1, kToHost);
  EXPECT(values[0] == 11 && values[3] == 14);
  OK(cudaGetSurfaceObjectResourceDesc, &back, surface);
  show_resource(back, resource);
  TRY(cudaGetSurfaceObjectResourceDesc, nullptr, surface);
  OK(cudaDestroySurfaceObject, surface);
  TRY(cudaDestroySurfaceObject, 0);
  TRY(cudaGetSurfaceObjectResourceDesc, &back, 0);
  TRY(cudaCreateSurfaceObject, nullptr, &resource);
  TRY(cudaCreateSurfaceObject, &surface, nullptr);
  resource = array_resource(nullptr);
  TRY(cudaCreateSurfaceObject, &surface, &resource);
  resource = {cudaResourceTypeLinear, {.linear = {device_bytes(64), format, 64}}};
  TRY(cudaCreateSurfaceObject, &surface, &resource);
}

static const float* ramp_of_64() {
  static float ramp[64];
  for (int i = 0; i < 64; ++i) ramp[i] = static_cast<float>(i);
  return ramp;
}

CASE(special_textures, kGpuOnly) {
  try_texture(array_resource(new_array(kFloat1, {8, 8, 6}, cudaArrayCubemap)),
              {.seamlessCubemap = 1});
  exercise_read_modes({{8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1},
                       {8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1},
                       {16, 16, 16, 0, cudaChannelFormatKindUnsignedBlockCompressed6H}});
  exercise_srgb();
  exercise_mipmapped_textures(ramp_of_64());
}

CASE(textures_and_surfaces, kSimulated) {
  const float* ramp = ramp_of_64();
  const cudaResourceDesc resource = array_resource(new_array(kFloat1, {8, 8, 0}));
  OK(cudaMemcpy2DToArray, resource.res.array.array, 0, 0, ramp, 32, 32, 8, kToDevice);
  cudaTextureObject_t texture = try_texture(resource, {.filterMode = cudaFilterModeLinear});
  EXPECT(sample(texture, 2, 1.5) == 9.5);
  for (auto mode :
       {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
    const cudaTextureDesc edges{.addressMode = {mode, cudaAddressModeClamp, mode},
                                .borderColor = {-5, 1, 2, 3},
                                .normalizedCoords = 1};
    SHOW(sample(try_texture(resource, edges), 1.3F, 0.2F));
  }
  try_texture(resource, {.addressMode = {kBadEnum}});
  try_texture(resource, {.filterMode = kBadEnum});
  try_texture(resource, {.readMode = kBadEnum});
  exercise_linear_textures(ramp);
  exercise_read_modes({kByte4,
                       kFloat1,
                       {16, 0, 0, 0, cudaChannelFormatKindSigned},
                       {32, 0, 0, 0, cudaChannelFormatKindUnsigned},
                       {16, 0, 0, 0, cudaChannelFormatKindFloat}});
  exercise_surfaces();

  cudaTextureDesc sampling{};
  cudaResourceDesc back{};
  TRY(cudaGetTextureObjectResourceDesc, nullptr, texture);
  TRY(cudaGetTextureObjectTextureDesc, nullptr, texture);
  TRY(cudaGetTextureObjectResourceViewDesc, nullptr, texture);
  OK(cudaDestroyTextureObject, texture);
  TRY(cudaDestroyTextureObject, 0);
  TRY(cudaGetTextureObjectResourceDesc, &back, 0);
  TRY(cudaGetTextureObjectTextureDesc, &sampling, 0);
  TRY(cudaCreateTextureObject, nullptr, &resource, &sampling, nullptr);
  TRY(cudaCreateTextureObject, &texture, nullptr, &sampling, nullptr);
  TRY(cudaCreateTextureObject, &texture, &resource, nullptr, nullptr);
  try_texture(array_resource(nullptr), {});
}
