// Shares OpenGL objects by copying: a map reads the object, and an unmap writes it back.
#include "sim/driver/graphics.hpp"

#include <algorithm>

#include "sim/driver/array.hpp"
#include "sim/driver/capture.hpp"
#include "sim/driver/gl_storage.hpp"
#include "sim/driver/opengl.h"

namespace cleat::sim {
namespace {

struct Graphics : Object {
  using Handle = CUgraphicsResource;
  static constexpr Kind kKind = Kind::kGraphics;

  Graphics(const os::GlContext& gl, GlStorage of) : mark(gl), storage(of) {}

  void end() override { drop_mapping(); }

  void drop_mapping() {
    if (array) remove_object(*std::exchange(array, nullptr));
    if (memory) free_now(std::exchange(memory, nullptr));
  }

  /// Whether the object can be reached from this thread.
  bool has_storage() const {
    const os::GlObject object{storage.target, storage.name};
    return mark.place() == os::GlMark::Place::here && object.extent(mark.context());
  }

  os::GlMark mark;
  GlStorage storage;
  AllocationPtr memory;
  std::shared_ptr<Array> array;
  /// After an unmap that had no OpenGL context, it is neither mapped nor unmapped.
  bool spoilt = false;
};

os::GlContext current_gl() {
  const auto gl = os::GlContext::current();
  require(gl && gl->vendor().starts_with("NVIDIA"), CUDA_ERROR_INVALID_GRAPHICS_CONTEXT);
  return *gl;
}

void register_object(CUgraphicsResource* handle, os::GlObject object) {
  const auto context = current_context();
  const os::GlContext gl = current_gl();
  require(handle != nullptr && object.name != 0);
  require(object.extent(gl).has_value(), CUDA_ERROR_INVALID_HANDLE);
  const GlStorage storage = GlStorage::of(gl, object);
  drain(*context);
  require_usable(*context);
  auto resource = std::make_shared<Graphics>(gl, storage);
  resource->context = context;
  *handle = add(resource);
}

void map(Graphics& resource) {
  require(!resource.memory && !resource.spoilt, CUDA_ERROR_ALREADY_MAPPED);
  const os::GlContext gl = current_gl();
  resource.memory = allocate(resource.context, Allocation::Type::kDevice, resource.storage.bytes);
  if (resource.has_storage()) {
    resource.storage.read(gl, reinterpret_cast<void*>(resource.memory->begin));
  }
  if (resource.storage.target == os::GlObject::kBuffer) return;
  resource.array = std::make_shared<Array>(resource.storage.descriptor, resource.memory);
  resource.array->context = resource.context;
  resource.array->counted = false;
  add(resource.array);
}

void unmap(Graphics& resource, Stream& stream) {
  require(resource.memory && !resource.spoilt, CUDA_ERROR_NOT_MAPPED);
  if (!os::GlContext::current()) {
    resource.spoilt = true;
    violate(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT, "a resource was unmapped with no OpenGL context");
  }
  // Only this thread can write to OpenGL, so it waits where NVIDIA's driver would not.
  synchronize(stream);
  if (resource.memory && resource.has_storage()) {
    resource.storage.write(current_gl(), reinterpret_cast<void*>(resource.memory->begin));
  }
  resource.drop_mapping();
}

template <typename Action>
void for_each_resource(unsigned count, CUgraphicsResource* handles, CUstream on, Action action) {
  require(count > 0 && handles != nullptr);
  const StreamPtr stream = stream_for_work(on);
  refuse_if_capturing(*stream);
  for (CUgraphicsResource handle : std::span(handles, count)) {
    action(*find<Graphics>(handle), *stream);
  }
}

std::shared_ptr<Graphics> find_mapped(CUgraphicsResource handle) {
  auto resource = find<Graphics>(handle);
  require(resource->memory && !resource->spoilt, CUDA_ERROR_NOT_MAPPED);
  return resource;
}

}  // namespace

std::int64_t mapped_resources() {
  return std::ranges::count_if(objects(Kind::kGraphics), [](const auto& object) {
    return static_cast<const Graphics&>(*object).memory != nullptr;
  });
}

extern "C" {

CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned room, int) {
  return call([&] {
    current_gl();
    out(count) = 1;
    if (room > 0) out(devices) = 0;
  });
}

CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned name, unsigned) {
  return call([&] { register_object(resource, {os::GlObject::kBuffer, name}); });
}

CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned name, unsigned target,
                                   unsigned) {
  return call([&] {
    if (target != os::GlObject::kTexture2d && target != os::GlObject::kTexture3d) {
      refuse_because(CUDA_ERROR_NOT_SUPPORTED, "only 2D and 3D textures are simulated");
    }
    register_object(resource, {target, name});
  });
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource handle) {
  return call([&] {
    const auto resource = find<Graphics>(handle);
    require_usable(*resource->context);
    require(!resource->memory, CUDA_ERROR_ALREADY_MAPPED);
    current_gl();
    drain(*resource->context);
    if (resource->mark.place() == os::GlMark::Place::here) resource->mark.erase();
    remove_object(*resource);
  });
}

CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource* handles, CUstream stream) {
  return call([&] {
    for_each_resource(count, handles, stream, [](Graphics& resource, Stream&) { map(resource); });
  });
}

CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource* handles, CUstream stream) {
  return call([&] { for_each_resource(count, handles, stream, unmap); });
}

CUresult cuGraphicsResourceGetMappedPointer(CUdeviceptr* address, std::size_t* size,
                                            CUgraphicsResource handle) {
  return call([&] {
    const auto resource = find_mapped(handle);
    require(!resource->array, CUDA_ERROR_NOT_MAPPED_AS_POINTER);
    out(address) = resource->memory->begin;
    out_if_wanted(size, resource->storage.bytes);
  });
}

CUresult cuGraphicsSubResourceGetMappedArray(CUarray* array, CUgraphicsResource handle,
                                             unsigned index, unsigned level) {
  return call([&] {
    const auto resource = find_mapped(handle);
    require(resource->array != nullptr, CUDA_ERROR_NOT_MAPPED_AS_ARRAY);
    require(index == 0);
    if (level != 0) refuse_because(CUDA_ERROR_NOT_SUPPORTED, "only the first level is simulated");
    out(array) = handle_of(*resource->array);
  });
}

}  // extern "C"
}  // namespace cleat::sim
