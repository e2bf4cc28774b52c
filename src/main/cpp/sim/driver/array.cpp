#include "sim/driver/array.hpp"

#include <algorithm>

#include "sim/driver/memory.hpp"

namespace cleat::sim {
namespace {

using ArrayDescriptor = CUDA_ARRAY3D_DESCRIPTOR;

constexpr std::pair<unsigned, const char*> kUnsimulatedArrayFlags[] = {
    {CUDA_ARRAY3D_CUBEMAP, "cubemaps"},
    {CUDA_ARRAY3D_DEPTH_TEXTURE, "depth textures"},
    {CUDA_ARRAY3D_COLOR_ATTACHMENT, "colour attachments"},
    {CUDA_ARRAY3D_SPARSE, "sparse arrays"},
    {CUDA_ARRAY3D_DEFERRED_MAPPING, "arrays with deferred mapping"},
    {CUDA_ARRAY3D_VIDEO_ENCODE_DECODE, "arrays for video"},
};

/// `first` is the attribute for the first size, which those for the others follow.
bool within_limits(const Device& device, std::initializer_list<std::size_t> sizes, int first) {
  return std::ranges::all_of(sizes, [&](std::size_t size) {
    return size > 0 && size <= static_cast<std::size_t>(device_attribute(device, first++));
  });
}

bool has_valid_shape(const Device& device, const ArrayDescriptor& array) {
  const std::size_t x = array.Width;
  const std::size_t y = array.Height;
  const std::size_t z = array.Depth;
  const bool layered = (array.Flags & CUDA_ARRAY3D_LAYERED) != 0;
  const bool surface = (array.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0;
  const auto within = [&](std::initializer_list<std::size_t> sizes, int textures, int surfaces) {
    return within_limits(device, sizes, surface ? surfaces : textures);
  };
  if ((array.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) != 0) {
    return !layered && z == 0 &&
           within_limits(device, {x, y}, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH);
  }
  if (layered) {
    return y == 0 ? within({x, z}, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH)
                  : within({x, y, z}, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH);
  }
  if (z == 0) {
    return y == 0 ? within({x}, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH)
                  : within({x, y}, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH);
  }
  return within({x, y, z}, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH) ||
         within({x, y, z}, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH);
}

ptx::Image::Layout layout_of(const ArrayDescriptor& array) {
  using enum ptx::Image::Layout;
  if ((array.Flags & CUDA_ARRAY3D_LAYERED) == 0) return array.Depth > 0 ? kVolume : kPlane;
  return array.Height > 0 ? kPlaneLayers : kRowLayers;
}

ptx::Image image_of(const ArrayDescriptor& array) {
  const auto at_least_one = [](std::size_t size) { return std::max<std::uint32_t>(size, 1); };
  ptx::Image image{
      .layout = layout_of(array),
      .format = texel_format(array.Format, array.NumChannels),
      .size = {at_least_one(array.Width), at_least_one(array.Height), at_least_one(array.Depth)}};
  image.pitch = image.row_bytes();
  image.is_1d_array = array.Height == 0;
  return image;
}

CUarray create_array(const std::shared_ptr<Context>& context, const ArrayDescriptor& descriptor) {
  require(descriptor.Flags < 2 * CUDA_ARRAY3D_VIDEO_ENCODE_DECODE);
  for (const auto& [flag, name] : kUnsimulatedArrayFlags) {
    if ((descriptor.Flags & flag) == 0) continue;
    refuse_because(CUDA_ERROR_NOT_SUPPORTED, std::string(name) + " are not simulated");
  }
  require(has_valid_shape(*context->device, descriptor));
  const ptx::Image image = image_of(descriptor);
  const auto array = std::make_shared<Array>(
      descriptor, allocate_array(context, image.pitch * image.size[1] * image.size[2]));
  array->context = context;
  return add(array);
}

}  // namespace

Array::Array(const ArrayDescriptor& descriptor, AllocationPtr memory)
    : descriptor(descriptor), image(image_of(descriptor)), memory(std::move(memory)) {
  image.address = this->memory->begin;
}

ptx::TexelFormat texel_format(const CUarray_format& format, unsigned channels) {
  using Format = ptx::TexelFormat;
  constexpr std::pair<CUarray_format, Format> kFormats[] = {
      {CU_AD_FORMAT_UNSIGNED_INT8, {Format::kUnsigned, 1}},
      {CU_AD_FORMAT_UNSIGNED_INT16, {Format::kUnsigned, 2}},
      {CU_AD_FORMAT_UNSIGNED_INT32, {Format::kUnsigned, 4}},
      {CU_AD_FORMAT_SIGNED_INT8, {Format::kSigned, 1}},
      {CU_AD_FORMAT_SIGNED_INT16, {Format::kSigned, 2}},
      {CU_AD_FORMAT_SIGNED_INT32, {Format::kSigned, 4}},
      {CU_AD_FORMAT_HALF, {Format::kFloat, 2}},
      {CU_AD_FORMAT_FLOAT, {Format::kFloat, 4}},
  };
  const int number = as_number(format);
  for (const auto& [known, texel] : kFormats) {
    if (number != known) continue;
    require(channels == 1 || channels == 2 || channels == 4);
    return {texel.kind, texel.channel_bytes, channels};
  }
  require(number >= CU_AD_FORMAT_UNORM_INT_101010_2 && number <= CU_AD_FORMAT_SNORM_INT16X4);
  refuse_because(CUDA_ERROR_NOT_SUPPORTED,
                 "normalised, packed, block-compressed and video formats are not simulated");
}

Side array_side(CUarray handle, Corner corner, Shape shape) {
  const ptx::Image image = find<Array>(handle, CUDA_ERROR_INVALID_VALUE)->image;
  const auto fits = [](std::uint64_t start, std::uint64_t length, std::uint64_t limit) {
    return start <= limit && length <= limit - start;
  };
  require(fits(corner.x, shape.width, image.row_bytes()) &&
          fits(corner.y, shape.height, image.size[1]) &&
          fits(corner.z, shape.depth, image.size[2]));
  const auto row = reinterpret_cast<std::uint64_t>(image.row(corner.y, corner.z));
  return {Side::Claim::kDevice, row + corner.x, image.pitch, image.pitch * image.size[1]};
}

extern "C" {

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  return call([&] {
    const auto context = context_for_memory();
    require(array != nullptr);
    *array = create_array(context, out(descriptor));
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* descriptor) {
  return call([&] {
    const auto context = context_for_memory();
    require(array != nullptr && descriptor != nullptr);
    texel_format(descriptor->Format, descriptor->NumChannels);
    *array = create_array(context, {descriptor->Width, descriptor->Height, 0, descriptor->Format,
                                    descriptor->NumChannels, 0});
  });
}

CUresult cuArrayDestroy(CUarray handle) {
  return call([&] {
    admit_free();
    const auto array = find<Array>(handle);
    require(array->memory->array, CUDA_ERROR_ARRAY_IS_MAPPED);
    free_when_idle(array->memory);
    remove_object(*array);
  });
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray array) {
  return call([&] { out(descriptor) = find<Array>(array)->descriptor; });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray array) {
  return call([&] {
    const ArrayDescriptor whole = find<Array>(array)->descriptor;
    require(whole.Depth == 0);
    out(descriptor) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
  });
}

}  // extern "C"
}  // namespace cleat::sim
