// Ray-casts a CT volume. Voxels are 16-bit, x fastest, with soft tissue near 0 and dense bone or
// metal at 2000 or more. The z axis points up in the picture.

namespace {

constexpr int kBrick = 4;         // As in VolumeRenderer.java.
constexpr float kClear = 126.0f;  // Values up to this one are invisible.
constexpr float kStep = 0.5f;     // In voxels.
constexpr float kOpaque = 0.98f;  // A ray ends once this much of its light is spent.

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 unit(float3 a) { return a * rsqrtf(dot(a, a)); }
__device__ float mix(float a, float b, float t) { return a + (b - a) * t; }
__device__ float3 mix(float3 a, float3 b, float t) { return a + (b - a) * t; }
__device__ float ramp(float from, float to, float x) {
  return __saturatef((x - from) * (1.0f / (to - from)));
}

// A brick is a cube of cells, and a cell is the space between eight voxels.
__device__ int bricks_along(int voxels) { return (voxels + kBrick - 2) / kBrick; }

struct Sample {
  float value;
  float3 gradient;
};

// Interpolates between two samples that are a voxel apart along an axis.
__device__ Sample blend(Sample a, Sample b, float t, float float3::* axis) {
  Sample result{mix(a.value, b.value, t), mix(a.gradient, b.gradient, t)};
  result.gradient.*axis = b.value - a.value;
  return result;
}

struct Volume {
  const unsigned short* voxels;
  int nx, ny, nz;

  __device__ const unsigned short* at(int x, int y, int z) const {
    return voxels + (static_cast<size_t>(z) * ny + y) * nx + x;
  }

  // Interpolates between the eight voxels around a point, which also give the gradient.
  __device__ Sample sample(float3 p) const {
    const int x = min(static_cast<int>(p.x), nx - 2);
    const int y = min(static_cast<int>(p.y), ny - 2);
    const int z = min(static_cast<int>(p.z), nz - 2);
    const auto along_x = [&](const unsigned short* pair) {
      const float first = pair[0], rise = pair[1] - first;
      return Sample{first + rise * (p.x - x), {rise, 0, 0}};
    };
    const auto along_y = [&](const unsigned short* square) {
      return blend(along_x(square), along_x(square + nx), p.y - y, &float3::y);
    };
    return blend(along_y(at(x, y, z)), along_y(at(x, y, z + 1)), p.z - z, &float3::z);
  }
};

struct Material {
  float3 colour;
  float opacity;  // Of one step.
};

// The transfer function. Spongy bone is a thin ivory, blood with contrast agent is red, and what is
// denser still, hard bone and metal, is an opaque white.
__device__ Material classify(float value) {
  const float3 bone{1.0f, 0.92f, 0.74f}, blood{0.85f, 0.10f, 0.08f}, dense{0.95f, 0.95f, 0.95f};
  return {mix(mix(bone, blood, ramp(215, 275, value)), dense, ramp(400, 560, value)),
          0.07f * ramp(kClear, 175, value) + 0.13f * ramp(240, 320, value) +
              0.7f * ramp(420, 900, value)};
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

__device__ unsigned to_byte(float x) { return static_cast<unsigned>(__saturatef(x) * 255 + 0.5f); }

}  // namespace

// Marks the bricks that hold anything visible, so that rays can leap over the rest.
extern "C" __global__ void find_visible(const unsigned short* voxels, int nx, int ny, int nz,
                                        unsigned char* visible) {
  const Volume volume{voxels, nx, ny, nz};
  const int bx = bricks_along(nx), by = bricks_along(ny);
  const int brick = blockIdx.x * blockDim.x + threadIdx.x;
  if (brick >= bx * by * bricks_along(nz)) return;
  const int x0 = brick % bx * kBrick, y0 = brick / bx % by * kBrick, z0 = brick / bx / by * kBrick;
  int highest = 0;
  for (int z = z0; z <= min(z0 + kBrick, nz - 1); ++z) {
    for (int y = y0; y <= min(y0 + kBrick, ny - 1); ++y) {
      const unsigned short* row = volume.at(0, y, z);
      for (int i = 0; i <= kBrick; ++i) highest = max(highest, row[min(x0 + i, nx - 1)]);
    }
  }
  visible[brick] = highest > kClear;
}

// One thread for each 0xRRGGBB pixel. The camera has parallel rays, and is turned about the z axis
// by the angle whose sine and cosine are given. `scale` is a pixel's width in voxels.
extern "C" __global__ void raycast(const unsigned short* voxels, int nx, int ny, int nz,
                                   const unsigned char* visible, float sine, float cosine,
                                   float scale, unsigned* pixels, int width, int height) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;

  const Volume volume{voxels, nx, ny, nz};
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
    const Sample sample = volume.sample(p);
    if (sample.value <= kClear) continue;
    const Material material = classify(sample.value);
    const float weight = material.opacity * (1 - opacity);
    colour = colour + shade(material.colour, sample.gradient, light, halfway) * weight;
    opacity += weight;
  }
  colour = colour + float3{0.04f, 0.05f, 0.08f} * (1 - opacity);
  pixels[row * width + column] =
      to_byte(colour.x) << 16 | to_byte(colour.y) << 8 | to_byte(colour.z);
}
