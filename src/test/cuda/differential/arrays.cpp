// Arrays and mipmapped arrays: formats, shapes and what they report.
#include <initializer_list>

#include "fixtures.hpp"

static void show_array(cudaArray_t array) {
  cudaChannelFormatDesc format{}, same_format{};
  cudaExtent extent{};
  unsigned flags = 99;
  TRY(cudaArrayGetInfo, &format, &extent, &flags, array);
  TRY(cudaGetChannelDesc, &same_format, array);
  SHOW(format);
  SHOW(same_format);
  SHOW(extent);
  SHOW(flags);
}

static void try_format(const cudaChannelFormatDesc& asked) {
  cudaArray_t array = nullptr;
  NOTE("%d %d %d %d kind %d", asked.x, asked.y, asked.z, asked.w, asked.f);
  TRY(cudaMallocArray, &array, &asked, 16, 8, 0);
  if (!succeeded()) return;
  show_array(array);
  OK(cudaFreeArray, array);
}

static void exercise_formats(int first_kind, int last_kind) {
  constexpr int kWidths[][4] = {{8, 0, 0, 0},  {8, 8, 0, 0},     {8, 8, 8, 0},    {8, 8, 8, 8},
                                {16, 0, 0, 0}, {16, 16, 0, 0},   {16, 16, 16, 0}, {16, 16, 16, 16},
                                {32, 0, 0, 0}, {32, 32, 32, 32}, {10, 10, 10, 2}, {8, 16, 0, 0},
                                {8, 0, 8, 0},  {64, 0, 0, 0},    {0, 0, 0, 0}};
  for (int kind = first_kind; kind <= last_kind; ++kind) {
    for (const auto& bits : kWidths) {
      try_format({bits[0], bits[1], bits[2], bits[3], static_cast<cudaChannelFormatKind>(kind)});
    }
  }
}

static void exercise_shapes(std::initializer_list<unsigned> all_flags) {
  constexpr cudaExtent kShapes[] = {{16, 0, 0}, {16, 8, 0}, {16, 8, 4}, {16, 0, 4},     {8, 8, 6},
                                    {8, 8, 12}, {0, 0, 0},  {0, 8, 0},  {1 << 20, 8, 0}};
  for (unsigned flags : all_flags) {
    for (const cudaExtent& shape : kShapes) {
      cudaArray_t array = nullptr;
      NOTE("%zu %zu %zu, flags %u", shape.width, shape.height, shape.depth, flags);
      TRY(cudaMalloc3DArray, &array, &kFloat1, shape, flags);
      if (array != nullptr) show_array(array);
      cudaFreeArray(array);
    }
  }
}

static void show_sparse(const cudaArraySparseProperties& sparse) {
  SHOW(dim3(sparse.tileExtent.width, sparse.tileExtent.height, sparse.tileExtent.depth));
  SHOW(sparse.miptailFirstLevel);
  SHOW(sparse.miptailSize);
  SHOW(sparse.flags);
}

static void exercise_mipmaps() {
  cudaMipmappedArray_t mipmap = nullptr;
  cudaArray_t level = nullptr;
  cudaArraySparseProperties sparse{};
  cudaArrayMemoryRequirements needs{};
  for (unsigned levels : {3, 0, 100}) {
    TRY(cudaMallocMipmappedArray, &mipmap, &kByte4, {32, 16, 0}, levels, 0);
    if (!succeeded()) continue;
    for (unsigned index : {0, 2, 5, 6}) {
      TRY(cudaGetMipmappedArrayLevel, &level, mipmap, index);
      if (succeeded()) show_array(level);
    }
    TRY(cudaMipmappedArrayGetSparseProperties, &sparse, mipmap);
    TRY(cudaMipmappedArrayGetMemoryRequirements, &needs, mipmap, 0);
    OK(cudaFreeMipmappedArray, mipmap);
  }
  OK(cudaMallocMipmappedArray, &mipmap, &kByte4, {512, 512, 0}, 5, cudaArraySparse);
  OK(cudaMipmappedArrayGetSparseProperties, &sparse, mipmap);
  show_sparse(sparse);
  OK(cudaMallocMipmappedArray, &mipmap, &kByte4, {512, 512, 0}, 5, cudaArrayDeferredMapping);
  OK(cudaMipmappedArrayGetMemoryRequirements, &needs, mipmap, 0);
  SHOW(needs.size);
  SHOW(needs.alignment);
  TRY(cudaMipmappedArrayGetMemoryRequirements, &needs, mipmap, kNoDevice);
  TRY(cudaMipmappedArrayGetMemoryRequirements, nullptr, mipmap, 0);
  TRY(cudaMipmappedArrayGetSparseProperties, nullptr, mipmap);
  TRY(cudaGetMipmappedArrayLevel, nullptr, mipmap, 0);
  TRY(cudaGetMipmappedArrayLevel, &level, nullptr, 0);
  TRY(cudaMallocMipmappedArray, &mipmap, &kByte4, {0, 0, 0}, 1, 0);
  TRY(cudaMallocMipmappedArray, &mipmap, &kByte4, {8, 8, 0}, 1, kBadFlags);
  TRY(cudaMallocMipmappedArray, nullptr, &kByte4, {8, 8, 0}, 1, 0);
  TRY(cudaFreeMipmappedArray, nullptr);
}

CASE(arrays, kSimulated) {
  DO(cudaCreateChannelDesc, 1, 2, 3, 4, cudaChannelFormatKindNone);
  SHOW(cudaCreateChannelDesc(1, 2, 3, 4, cudaChannelFormatKindNone));
  exercise_formats(cudaChannelFormatKindSigned, cudaChannelFormatKindNone);
  exercise_shapes(
      {0, cudaArrayLayered, cudaArraySurfaceLoadStore, cudaArrayTextureGather, kBadFlags});
  cudaArray_t plain = new_array(kFloat1, {16, 8, 0});
  cudaArray_t array = nullptr;
  TRY(cudaArrayGetInfo, nullptr, nullptr, nullptr, plain);
  TRY(cudaGetChannelDesc, nullptr, plain);
  TRY(cudaMallocArray, &array, &kFloat1, 0, 0, 0);
  TRY(cudaMallocArray, &array, &kFloat1, 8, 8, cudaArrayLayered);
  TRY(cudaMallocArray, &array, &kFloat1, 8, 8, kBadFlags);
  TRY(cudaMallocArray, nullptr, &kFloat1, 8, 8, 0);
  TRY(cudaMalloc3DArray, nullptr, &kFloat1, {8, 8, 8}, 0);
  TRY(cudaFreeArray, nullptr);
  show_array(nullptr);
  TRY(cudaMallocArray, &array, nullptr, 8, 8, 0);
  TRY(cudaMalloc3DArray, &array, nullptr, {8, 8, 8}, 0);
}

CASE(special_arrays, kGpuOnly) {
  exercise_formats(cudaChannelFormatKindNV12, cudaChannelFormatKindUnsignedNormalized1010102 + 1);
  exercise_shapes({cudaArrayCubemap, cudaArrayCubemap | cudaArrayLayered});
  exercise_mipmaps();
  cudaArray_t plain = new_array(kFloat1, {16, 8, 0});
  cudaArray_t array = nullptr;
  cudaArraySparseProperties sparse{};
  cudaArrayMemoryRequirements needs{};
  OK(cudaArrayGetSparseProperties, &sparse, new_array(kByte4, {512, 512, 0}, cudaArraySparse));
  show_sparse(sparse);
  OK(cudaMallocArray, &array, &kByte4, 512, 512, cudaArrayDeferredMapping);
  OK(cudaArrayGetMemoryRequirements, &needs, array, 0);
  SHOW(needs.size);
  SHOW(needs.alignment);
  TRY(cudaArrayGetMemoryRequirements, &needs, array, kNoDevice);
  TRY(cudaArrayGetMemoryRequirements, nullptr, array, 0);
  TRY(cudaArrayGetMemoryRequirements, &needs, plain, 0);
  TRY(cudaArrayGetSparseProperties, &sparse, plain);
  TRY(cudaArrayGetSparseProperties, nullptr, plain);
  const cudaChannelFormatDesc planar{8, 8, 8, 0, cudaChannelFormatKindNV12};
  for (unsigned flags : {cudaArrayDefault, cudaArraySurfaceLoadStore}) {
    cudaArray_t video = nullptr;
    TRY(cudaMallocArray, &video, &planar, 256, 256, flags);
    for (unsigned plane : {0, 1, 2}) {
      TRY(cudaArrayGetPlane, &array, video, plane);
      if (succeeded()) show_array(array);
    }
  }
  TRY(cudaArrayGetPlane, &array, plain, 0);
}
