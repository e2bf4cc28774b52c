// Ray-casts a CT volume. Voxels are 16-bit, x fastest, with soft tissue near 0 and dense bone or
// metal at 2000 or more. The z axis points up in the picture.

namespace {

constexpr int kBrick = 4;         // As in VolumeRenderer.java.
constexpr float kStep = 0.5f;     // In voxels.
constexpr float kOpaque = 0.98f;  // A ray ends once this much of its light is spent.

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 unit(float3 a) { return a * rsqrtf(dot(a, a)); }

// A brick is a cube of cells, and a cell is the space between eight voxels.
__device__ int bricks_along(int voxels) { return (voxels + kBrick - 2) / kBrick; }

// The value at a point, which the texture interpolates. Voxel i has its centre at i + 0.5, and
// the texture gives 65535 as 1.
__device__ float sample(cudaTextureObject_t volume, float3 p) {
  return tex3D<float>(volume, p.x + 0.5f, p.y + 0.5f, p.z + 0.5f) * 65535;
}

// Half a voxel along an axis, in the direction that stays inside the cell and the volume.
__device__ float inward(float position, float size) {
  return position - truncf(position) < 0.5f && position < size ? 0.5f : -0.5f;
}

// The rise per voxel at a point whose value is known. Central differences would take six samples.
__device__ float3 gradient_at(cudaTextureObject_t volume, float3 size, float3 p, float value) {
  const float dx = inward(p.x, size.x), dy = inward(p.y, size.y), dz = inward(p.z, size.z);
  return {(sample(volume, {p.x + dx, p.y, p.z}) - value) / dx,
          (sample(volume, {p.x, p.y + dy, p.z}) - value) / dy,
          (sample(volume, {p.x, p.y, p.z + dz}) - value) / dz};
}

__device__ float3 shade(float3 colour, float3 gradient, float3 light, float3 halfway) {
  // A weak gradient is noise, not a surface: the normal shrinks, and even light takes its place.
  const float3 normal = gradient * rsqrtf(dot(gradient, gradient) + 900.0f);
  const float diffuse = fabsf(dot(normal, light)) + 0.7f * (1 - dot(normal, normal));
  float gloss = dot(normal, halfway);
  for (int i = 0; i < 5; ++i) gloss *= gloss;
  return colour * (0.25f + 0.8f * diffuse) + float3{1, 1, 1} * (0.3f * gloss);
}

// Narrows [enter, leave] to where origin + t * direction lies in [0, size] along one axis.
__device__ void clip(float origin, float direction, float size, float& enter, float& leave) {
  const float a = -origin / direction, b = (size - origin) / direction;
  enter = fmaxf(enter, fminf(a, b));
  leave = fminf(leave, fmaxf(a, b));
}

// How far a ray goes before it leaves a brick along one axis, given 1 / direction.
__device__ float to_face(float position, int brick, float inverse) {
  return ((brick + (inverse > 0)) * kBrick - position) * inverse;
}

__device__ unsigned char to_byte(float x) { return __saturatef(x) * 255 + 0.5f; }

}  // namespace

// Marks the bricks that hold a value above `clear`, so that rays can leap over the rest. `voxels`
// gives the integers as they are, and repeats the last one past an edge.
extern "C" __global__ void find_visible(cudaTextureObject_t voxels, int nx, int ny, int nz,
                                        int clear, unsigned char* visible) {
  const int bx = bricks_along(nx), by = bricks_along(ny);
  const int brick = blockIdx.x * blockDim.x + threadIdx.x;
  if (brick >= bx * by * bricks_along(nz)) return;
  const int x0 = brick % bx * kBrick, y0 = brick / bx % by * kBrick, z0 = brick / bx / by * kBrick;
  int highest = 0;
  for (int z = z0; z <= z0 + kBrick; ++z) {
    for (int y = y0; y <= y0 + kBrick; ++y) {
      for (int x = x0; x <= x0 + kBrick; ++x) {
        highest = max(highest, tex3D<unsigned short>(voxels, x, y, z));
      }
    }
  }
  visible[brick] = highest > clear;
}

// One thread for each RGBA pixel. The camera has parallel rays, and is turned about the z axis by
// the angle whose sine and cosine are given. `scale` is a pixel's width in voxels. `transfer` has
// a texel of colour and opacity for each value, and values up to `clear` are invisible.
extern "C" __global__ void raycast(cudaTextureObject_t volume, int nx, int ny, int nz,
                                   const unsigned char* visible, cudaTextureObject_t transfer,
                                   int clear, float sine, float cosine, float scale,
                                   cudaSurfaceObject_t picture, int width, int height) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;

  const float3 size{nx - 1.0f, ny - 1.0f, nz - 1.0f};
  // The tiny terms keep every component from being zero, which would make 0 / 0 below.
  const float3 forward{sine + 1e-20f, cosine + 1e-20f, 1e-20f}, right{cosine, -sine, 0},
      up{0, 0, 1};
  const float3 inverse{1 / forward.x, 1 / forward.y, 1 / forward.z};
  const float3 light = unit(up * 0.5f - right * 0.4f - forward), halfway = unit(light - forward);
  const float3 origin = size * 0.5f + right * ((column + 0.5f - width * 0.5f) * scale) +
                        up * ((height * 0.5f - row - 0.5f) * scale);

  float enter = -1e9f, leave = 1e9f;
  clip(origin.x, forward.x, size.x, enter, leave);
  clip(origin.y, forward.y, size.y, enter, leave);
  clip(origin.z, forward.z, size.z, enter, leave);

  const int bx = bricks_along(nx), by = bricks_along(ny), bz = bricks_along(nz);
  const float3 start = origin + forward * enter;
  const float length = leave - enter;
  float3 colour{0, 0, 0};
  float opacity = 0;
  for (float t = 0; t < length && opacity < kOpaque; t += kStep) {
    const float3 p = start + forward * t;
    const int x = min(static_cast<int>(p.x * (1.0f / kBrick)), bx - 1);
    const int y = min(static_cast<int>(p.y * (1.0f / kBrick)), by - 1);
    const int z = min(static_cast<int>(p.z * (1.0f / kBrick)), bz - 1);
    if (!visible[(z * by + y) * bx + x]) {
      // Leap by whole steps, so that the picture is the same as without leaping.
      const float gap = fminf(to_face(p.x, x, inverse.x), to_face(p.y, y, inverse.y));
      t += floorf(fmaxf(gap, 0.0f) * (1 / kStep)) * kStep;
      continue;
    }
    const float value = sample(volume, p);
    if (value <= clear) continue;
    const float4 material = tex1D<float4>(transfer, value + 0.5f);
    const float3 tint{material.x, material.y, material.z};
    const float weight = material.w * (1 - opacity);
    colour = colour + shade(tint, gradient_at(volume, size, p, value), light, halfway) * weight;
    opacity += weight;
  }
  colour = colour + float3{0.04f, 0.05f, 0.08f} * (1 - opacity);
  const uchar4 pixel{to_byte(colour.x), to_byte(colour.y), to_byte(colour.z), 255};
  surf2Dwrite(pixel, picture, column * sizeof(pixel), row);  // A surface's x counts bytes.
}
