// Kernels that read textures and write surfaces, for the tests of the library. Each sampler takes
// one point, and gives one result.

struct Blit {
  cudaTextureObject_t from;
  cudaSurfaceObject_t to;
  int amount;
};

extern "C" {

__global__ void sample_1d(cudaTextureObject_t texture, float x, float* out) {
  *out = tex1D<float>(texture, x);
}

__global__ void sample_2d(cudaTextureObject_t texture, float x, float y, float* out) {
  *out = tex2D<float>(texture, x, y);
}

__global__ void sample_colour(cudaTextureObject_t texture, float x, float y, float4* out) {
  *out = tex2D<float4>(texture, x, y);
}

__global__ void sample_3d(cudaTextureObject_t texture, float x, float y, float z, float* out) {
  *out = tex3D<float>(texture, x, y, z);
}

__global__ void sample_line_layer(cudaTextureObject_t texture, float x, int layer, float* out) {
  *out = tex1DLayered<float>(texture, x, layer);
}

__global__ void sample_layer(cudaTextureObject_t texture, float x, float y, int layer, float* out) {
  *out = tex2DLayered<float>(texture, x, y, layer);
}

__global__ void sample_int(cudaTextureObject_t texture, float x, float y, int* out) {
  *out = tex2D<int>(texture, x, y);
}

__global__ void fetch(cudaTextureObject_t texture, int index, float* out) {
  *out = tex1Dfetch<float>(texture, index);
}

__global__ void store_1d(cudaSurfaceObject_t surface, int x, int value) {
  surf1Dwrite(value, surface, 4 * x);
}

__global__ void store_2d(cudaSurfaceObject_t surface, int x, int y, int value) {
  surf2Dwrite(value, surface, 4 * x, y);
}

__global__ void store_3d(cudaSurfaceObject_t surface, int x, int y, int z, int value) {
  surf3Dwrite(value, surface, 4 * x, y, z);
}

__global__ void store_layer(cudaSurfaceObject_t surface, int x, int y, int layer, int value) {
  surf2DLayeredwrite(value, surface, 4 * x, y, layer);
}

__global__ void load_2d(cudaSurfaceObject_t surface, int x, int y, int* out) {
  *out = surf2Dread<int>(surface, 4 * x, y);
}

// One thread for each texel of an image of ints.
__global__ void blit(Blit job) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  surf2Dwrite(tex2D<int>(job.from, x + 0.5f, y + 0.5f) + job.amount, job.to, 4 * x, y);
}
}

// Its symbol tells its types, and its code what it does with them.
__global__ void sample_mangled(cudaTextureObject_t texture, float* out) {
  *out = tex3D<float>(texture, 0.5f, 0.5f, 0.5f);
}
