// Texture and surface objects. Making or destroying one never waits.
#include "sim/driver/image_object.hpp"

#include <algorithm>
#include <bit>

#include "sim/driver/array.hpp"
#include "sim/driver/capture.hpp"
#include "sim/ptx/program.hpp"

namespace cleat::sim {
namespace {

using ImageObjectPtr = std::shared_ptr<ImageObject>;

constexpr std::uint64_t kMaxLinearTexels = 1 << 30;
constexpr std::uint64_t kMaxLinearBytes = std::uint64_t{1} << 32;

std::uint64_t max_linear_width(const ptx::TexelFormat& format) {
  return std::min(kMaxLinearTexels, kMaxLinearBytes / format.bytes());
}

std::uint64_t limit_of(const ImageObject& object, CUdevice_attribute attribute) {
  return device_attribute(*object.context->device, attribute);
}

void view_array(ImageObject& object) {
  const auto array = find<Array>(object.resource.res.array.hArray);
  object.for_kernels.image = array->image;
  object.memory = array->memory;
}

/// The memory may be a stream-ordered allocation that its stream has not reached.
void view_memory(ImageObject& object, const ptx::Image& image) {
  require(image.address != 0 &&
          image.address % limit_of(object, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) == 0);
  object.for_kernels.image = image;
  object.memory = allocation_at(image.address);
  if (!object.memory) {
    violate(CUDA_ERROR_INVALID_VALUE,
            hex(image.address) + " lies " + describe_stray(image.address));
  }
  const std::uint64_t span = (image.size[1] - 1) * image.pitch + image.row_bytes();
  if (span > object.memory->end - image.address) {
    violate(CUDA_ERROR_INVALID_VALUE, "a texture of " + std::to_string(span) + " bytes overruns " +
                                          describe_size(*object.memory));
  }
}

void view_linear_memory(ImageObject& object) {
  const auto& linear = object.resource.res.linear;
  const ptx::TexelFormat format = texel_format(linear.format, linear.numChannels);
  const std::uint64_t width = linear.sizeInBytes / format.bytes();
  require(width > 0 && width <= max_linear_width(format));
  view_memory(object, {ptx::Image::Layout::kLinear,
                       format,
                       linear.devPtr,
                       {static_cast<std::uint32_t>(width), 1, 1}});
}

void view_pitched_memory(ImageObject& object) {
  const auto& rows = object.resource.res.pitch2D;
  const ptx::TexelFormat format = texel_format(rows.format, rows.numChannels);
  const auto within = [&](std::size_t size, CUdevice_attribute most) {
    return size > 0 && size <= limit_of(object, most);
  };
  require(within(rows.width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
          within(rows.height, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
          within(rows.pitchInBytes, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH));
  require(rows.pitchInBytes >= rows.width * format.bytes() &&
          rows.pitchInBytes % limit_of(object, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) == 0);
  view_memory(object,
              {ptx::Image::Layout::kPlane,
               format,
               rows.devPtr,
               {static_cast<std::uint32_t>(rows.width), static_cast<std::uint32_t>(rows.height), 1},
               rows.pitchInBytes});
}

ImageObjectPtr new_image_object(const CUDA_RESOURCE_DESC* resource, bool is_surface) {
  auto object = std::make_shared<ImageObject>();
  object->context = current_context();
  refuse_if_unsafe_for_captures();
  object->resource = out(resource);
  object->for_kernels.is_surface = is_surface;
  const int type = as_number(resource->resType);
  require(resource->flags == 0 && (!is_surface || type == CU_RESOURCE_TYPE_ARRAY));
  if (type == CU_RESOURCE_TYPE_ARRAY) {
    view_array(*object);
  } else if (type == CU_RESOURCE_TYPE_LINEAR) {
    view_linear_memory(*object);
  } else if (type == CU_RESOURCE_TYPE_PITCH2D) {
    view_pitched_memory(*object);
  } else {
    require(type == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
    refuse_because(CUDA_ERROR_NOT_SUPPORTED, "mipmaps are not simulated");
  }
  return object;
}

ptx::Sampling sampling_of(const CUDA_TEXTURE_DESC& asked) {
  if ((asked.flags & CU_TRSF_SRGB) != 0) {
    refuse_because(CUDA_ERROR_NOT_SUPPORTED, "sRGB textures are not simulated");
  }
  const unsigned filter = as_number(asked.filterMode);
  require(filter <= CU_TR_FILTER_MODE_LINEAR);
  ptx::Sampling sampling{
      .linear = filter == CU_TR_FILTER_MODE_LINEAR,
      .normalized_coordinates = (asked.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
      .as_integers = (asked.flags & CU_TRSF_READ_AS_INTEGER) != 0,
      .border = std::bit_cast<std::array<std::uint32_t, 4>>(asked.borderColor)};
  for (int axis = 0; axis < 3; ++axis) {
    const unsigned mode = as_number(asked.addressMode[axis]);
    require(mode <= CU_TR_ADDRESS_MODE_BORDER);
    sampling.address_modes[axis] = static_cast<ptx::AddressMode>(mode);
  }
  return sampling;
}

/// NVIDIA's handles count from 1 in each context, so in another they name a different object.
ImageObjectPtr find_image_object(Kind kind, std::uint64_t handle) {
  const auto context = current_context();
  auto object = std::static_pointer_cast<ImageObject>(
      find_object(kind, reinterpret_cast<void*>(handle), CUDA_ERROR_INVALID_VALUE));
  if (object->context != context) {
    violate(CUDA_ERROR_INVALID_VALUE, object->name() + " belongs to another context");
  }
  return object;
}

void destroy_image_object(Kind kind, std::uint64_t handle) {
  current_context();
  refuse_if_unsafe_for_captures();
  if (handle == 0) return;
  const ImageObjectPtr object = find_image_object(kind, handle);
  if (object->users > 0) {
    report_violation(object->name() + " was destroyed while a running kernel uses it");
  }
  remove_object(*object);
}

}  // namespace

std::string ImageObject::name() const {
  return (for_kernels.is_surface ? "surface object " : "texture object ") +
         hex(reinterpret_cast<std::uint64_t>(handle));
}

ImageObjectPtr image_object_for_kernel(const Context& context, std::uint64_t handle) {
  const auto fault = [](const std::string& why) {
    return ptx::Failure(CUDA_ERROR_ILLEGAL_ADDRESS, why);
  };
  const auto* pointer = reinterpret_cast<const void*>(handle);
  const Kind kind = has_kind(pointer, Kind::kSurface) ? Kind::kSurface : Kind::kTexture;
  auto object = std::static_pointer_cast<ImageObject>(peek_object(kind, pointer));
  if (!object) {
    throw fault(has_kind(pointer, kind) ? "the object " + hex(handle) + " has been destroyed"
                                        : hex(handle) + " is no texture or surface object");
  }
  if (object->context.get() != &context)
    throw fault(object->name() + " belongs to another context");
  if (object->memory->state != Allocation::State::kLive) {
    throw fault("the texels of " + object->name() + " lie " + describe_state(*object->memory));
  }
  if (!kernels_reach(context, *object->memory)) {
    throw fault("this context has no access to the texels of " + object->name());
  }
  return object;
}

extern "C" {

CUresult cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return call([&] {
    const ImageObjectPtr object = new_image_object(resource, false);
    require(handle != nullptr);
    if (view != nullptr)
      refuse_because(CUDA_ERROR_NOT_SUPPORTED, "resource views are not simulated");
    object->sampling = out(sampling);
    object->for_kernels.sampling = sampling_of(*sampling);
    *handle = reinterpret_cast<CUtexObject>(add_object(Kind::kTexture, object));
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  return call([&] {
    const ImageObjectPtr object = new_image_object(resource, true);
    require(handle != nullptr);
    *handle = reinterpret_cast<CUsurfObject>(add_object(Kind::kSurface, object));
  });
}

CUresult cuTexObjectDestroy(CUtexObject handle) {
  return call([&] { destroy_image_object(Kind::kTexture, handle); });
}

CUresult cuSurfObjectDestroy(CUsurfObject handle) {
  return call([&] { destroy_image_object(Kind::kSurface, handle); });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject handle) {
  return call([&] { out(resource) = find_image_object(Kind::kTexture, handle)->resource; });
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject handle) {
  return call([&] { out(resource) = find_image_object(Kind::kSurface, handle)->resource; });
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* sampling, CUtexObject handle) {
  return call([&] { out(sampling) = find_image_object(Kind::kTexture, handle)->sampling; });
}

CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject handle) {
  return call([&] {
    find_image_object(Kind::kTexture, handle);
    out(view) = {};
  });
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned channels,
                                            CUdevice ordinal) {
  return call([&] {
    device_at(ordinal);
    out(width) = max_linear_width(texel_format(format, channels));
  });
}

}  // extern "C"
}  // namespace cleat::sim
