// Each texture and surface function of CUDA C++. A thread takes x, y, z and a layer from `in`, and
// puts its result in `out`.
#include "images.hpp"

using namespace cleat::varied;

namespace {

__device__ uint4 bits_of(float4 value) {
  return {__float_as_uint(value.x), __float_as_uint(value.y), __float_as_uint(value.z),
          __float_as_uint(value.w)};
}

__device__ uint4 texture_value(ImageArguments how, int4 at) {
  const cudaTextureObject_t texture = how.object;
  const float x = __int_as_float(at.x);
  const float y = __int_as_float(at.y);
  const float z = __int_as_float(at.z);
  uint4 value{};
  bool resident = false;
  switch (how.read) {
    case Read::k1D:
      return tex1D<uint4>(texture, x);
    case Read::k2D:
      return bits_of(tex2D<float4>(texture, x, y));
    case Read::k3D:
      return bits_of(tex3D<float4>(texture, x, y, z));
    case Read::k1DLayered:
      return tex1DLayered<uint4>(texture, x, at.w);
    case Read::k2DLayered:
      return tex2DLayered<uint4>(texture, x, y, at.w);
    case Read::kFetch:
      return tex1Dfetch<uint4>(texture, at.x);
    case Read::kGatherRed:
      return tex2Dgather<uint4>(texture, x, y, 0);
    case Read::kGatherGreen:
      return tex2Dgather<uint4>(texture, x, y, 1);
    case Read::k2DLevel:
      return tex2DLod<uint4>(texture, x, y, 2);
    case Read::k2DResident:
      value = tex2D<uint4>(texture, x, y, &resident);
      return resident ? value : uint4{};
    case Read::k2DOffset:
      asm("tex.2d.v4.u32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {%7, %8};"
          : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
          : "l"(texture), "f"(x), "f"(y), "n"(kOffsetX), "n"(kOffsetY));
      break;
    default:
      break;
  }
  return value;
}

template <class T, cudaSurfaceBoundaryMode kMode>
__device__ void load(ImageArguments how, int4 at, T* to) {
  switch (how.geometry) {
    case Geometry::k1D:
      return surf1Dread(to, how.object, at.x, kMode);
    case Geometry::k2D:
      return surf2Dread(to, how.object, at.x, at.y, kMode);
    case Geometry::k3D:
      return surf3Dread(to, how.object, at.x, at.y, at.z, kMode);
    case Geometry::k1DLayered:
      return surf1DLayeredread(to, how.object, at.x, at.z, kMode);
    case Geometry::k2DLayered:
      return surf2DLayeredread(to, how.object, at.x, at.y, at.z, kMode);
  }
}

template <class T, cudaSurfaceBoundaryMode kMode>
__device__ void store(ImageArguments how, int4 at, T value) {
  switch (how.geometry) {
    case Geometry::k1D:
      return surf1Dwrite(value, how.object, at.x, kMode);
    case Geometry::k2D:
      return surf2Dwrite(value, how.object, at.x, at.y, kMode);
    case Geometry::k3D:
      return surf3Dwrite(value, how.object, at.x, at.y, at.z, kMode);
    case Geometry::k1DLayered:
      return surf1DLayeredwrite(value, how.object, at.x, at.z, kMode);
    case Geometry::k2DLayered:
      return surf2DLayeredwrite(value, how.object, at.x, at.y, at.z, kMode);
  }
}

template <class T, cudaSurfaceBoundaryMode kMode>
__device__ void exchange(ImageArguments how, int4 at, uint4* value, bool stores) {
  T* typed = reinterpret_cast<T*>(value);
  return stores ? store<T, kMode>(how, at, *typed) : load<T, kMode>(how, at, typed);
}

template <cudaSurfaceBoundaryMode kMode>
__device__ void exchange(ImageArguments how, int4 at, uint4* value, bool stores) {
  switch (how.access_bytes) {
    case 1:
      return exchange<char, kMode>(how, at, value, stores);
    case 2:
      return exchange<unsigned short, kMode>(how, at, value, stores);
    case 4:
      return exchange<uchar4, kMode>(how, at, value, stores);
    case 8:
      return exchange<unsigned long long, kMode>(how, at, value, stores);
    default:
      return exchange<float4, kMode>(how, at, value, stores);
  }
}

__device__ void access_surface(ImageArguments how, int4 at, uint4* value, bool stores) {
  switch (how.boundary) {
    case Boundary::kTrap:
      return exchange<cudaBoundaryModeTrap>(how, at, value, stores);
    case Boundary::kClamp:
      return exchange<cudaBoundaryModeClamp>(how, at, value, stores);
    case Boundary::kZero:
      return exchange<cudaBoundaryModeZero>(how, at, value, stores);
  }
}

}  // namespace

extern "C" {

__global__ void read_texture(const int4* in, uint4* out, ImageArguments how) {
  out[threadIdx.x] = texture_value(how, in[threadIdx.x]);
}

// These need code of the driver's own, so they are kept apart from the rest.

__global__ void read_with_gradient(const int4* in, uint4* out, ImageArguments how) {
  const int4 at = in[threadIdx.x];
  out[threadIdx.x] = tex3DGrad<uint4>(how.object, __int_as_float(at.x), __int_as_float(at.y),
                                      __int_as_float(at.z), {0.5F, 0, 0, 0}, {0, 0.5F, 0, 0});
}

__global__ void texture_size(const int4*, uint4* out, ImageArguments how) {
  *out = {};
  asm("txq.width.b32 %0, [%3]; txq.height.b32 %1, [%3]; txq.depth.b32 %2, [%3];"
      : "=&r"(out->x), "=&r"(out->y), "=&r"(out->z)
      : "l"(how.object));
}

// For surfaces z is the plane or the layer.

__global__ void read_surface(const int4* in, uint4* out, ImageArguments how) {
  access_surface(how, in[threadIdx.x], out + threadIdx.x, false);
}

// Each byte that it writes is the lowest of the thread's fourth input.
__global__ void write_surface(const int4* in, uint4* out, ImageArguments how) {
  const unsigned word = (in[threadIdx.x].w & 0xff) * 0x01010101U;
  out[threadIdx.x] = {word, word, word, word};
  access_surface(how, in[threadIdx.x], out + threadIdx.x, true);
}

__global__ void surface_size(const int4*, uint4* out, ImageArguments how) {
  asm("suq.width.b32 %0, [%3]; suq.height.b32 %1, [%3]; suq.depth.b32 %2, [%3];"
      : "=&r"(out->x), "=&r"(out->y), "=&r"(out->z)
      : "l"(how.object));
}
}
