#include "interop/gl_mapping.hpp"

#include "memory/array_shape.hpp"
#include "submit/operation.hpp"

namespace cleat::interop {
namespace {

using driver::cu;
using GlState = GlRegistration::State;

/// For calls that other threads have in flight on a mapping.
constexpr auto kPatienceForMappingUsers = std::chrono::seconds(2);

class GlResource final : public lifetime::Object {
 public:
  static constexpr lifetime::KindSet kKinds = lifetime::kinds(lifetime::Kind::graphics);
  static constexpr const char* kNoun = "OpenGL object";

  explicit GlResource(resources::Context& context)
      : Object(lifetime::Kind::graphics), owner(lifetime::new_ref(context)) {}

  const Ref<resources::Context> owner;
  std::shared_ptr<GlRegistration> registration;
  std::atomic<Handle> mapping{0};

 private:
  void retire() noexcept override {
    lifetime::HandleTable::close(mapping);
    if (registration) release_on_gl_thread(std::move(registration));
    delete this;
  }
};

class GlMapping final : public ExternalBuffer {
 public:
  explicit GlMapping(GlResource& resource)
      : ExternalBuffer(*resource.owner, 0, 0, nullptr, std::make_shared<memory::AccessHistory>(),
                       resource.registration->object().target == os::GlObject::kBuffer
                           ? lifetime::Kind::external_buffer
                           : lifetime::Kind::array),
        registration_(resource.registration) {}

  bool has_fixed_lifetime() const noexcept override { return true; }

  void expose() override {
    if (array() == nullptr) expose_range({address, address + size});
  }

  const memory::DriverArray* array() const noexcept override {
    return kind() == lifetime::Kind::array ? &texture : nullptr;
  }

  memory::DriverArray texture{};

 private:
  void retire() noexcept override {
    if (registration_->state() == GlState::in_use) registration_->let_go(uses.unfinished());
    registration_.reset();
    ExternalBuffer::retire();
  }

  std::shared_ptr<GlRegistration> registration_;
};

void describe(GlMapping& mapping, const GlRegistration& registration) {
  lifetime::DriverContext& context = mapping.context();
  const lifetime::DriverCallScope enter(context);
  if (registration.object().target == os::GlObject::kBuffer) {
    CLEAT_CHECK(context, cuGraphicsResourceGetMappedPointer, &mapping.address, &mapping.size,
                registration.raw());
    return;
  }
  CUarray raw = nullptr;
  CLEAT_CHECK(context, cuGraphicsSubResourceGetMappedArray, &raw, registration.raw(), 0, 0);
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  CLEAT_CHECK(context, cuArray3DGetDescriptor, &descriptor, raw);
  mapping.texture = {raw, memory::ArrayShape::of(descriptor)};
  mapping.texture.shape.allows_surface = registration.allows_surface();
  mapping.size = mapping.texture.shape.box().size();
}

void check_stream(const submit::Operation& operation, const GlResource& resource) {
  operation.refuse_capture("Mapping an OpenGL object");
  if (!operation.same_context(resource.owner->driver())) {
    operation.refuse_cross_context(resource.owner->driver(),
                                   resource.registration->object().title());
  }
}

void unmap_in_order(const GlResource& resource, Handle stream) {
  GlRegistration& registration = *resource.registration;
  submit::Operation operation(stream);
  check_stream(operation, resource);
  for (const lifetime::StreamPosition& use : registration.last_uses()) {
    if (use.timeline.get() != &operation.timeline()) operation.await(use);
  }
  operation.run("cuGraphicsUnmapResources", [&](CUstream raw) {
    CUgraphicsResource mapped = registration.raw();
    const CUresult status = cu.cuGraphicsUnmapResources(1, &mapped, raw);
    if (status == CUDA_SUCCESS) registration.set_state(GlState::unmapped);
    return status;
  });
}

}  // namespace

Handle register_gl_object(Handle context, os::GlObject object, const std::string& thread) {
  const CallGuard<resources::Context> owner(context);
  const os::GlContext gl = usable_gl_context(thread);
  // Registering waits for running kernels anyway.
  carry_out_gl_releases(GlWait::wait);
  auto resource = lifetime::make<GlResource>(*owner);
  resource->registration = memory::make_with_room(owner->driver().device(), [&] {
    return std::make_shared<GlRegistration>(owner->shared_ref(), gl, object);
  });
  return owner->publish(std::move(resource));
}

Handle map_gl_object(Handle object, Handle stream, const std::string& thread, std::size_t& size) {
  const CallGuard<GlResource> resource(object);
  GlRegistration& registration = *resource->registration;
  registration.require_here(thread);
  registration.require_unchanged();
  if (registration.state() == GlState::in_use) {
    throw StateError(registration.object().title() + " is mapped already.");
  }
  submit::Operation operation(stream);
  check_stream(operation, *resource);
  carry_out_gl_releases(GlWait::if_idle);
  if (registration.state() == GlState::idle) unmap_in_order(*resource, stream);

  auto mapping = lifetime::make<GlMapping>(*resource);
  operation.touch(*mapping);
  const lifetime::Ticket ticket = operation.run("cuGraphicsMapResources", [&](CUstream raw) {
    CUgraphicsResource unmapped = registration.raw();
    const CUresult status = cu.cuGraphicsMapResources(1, &unmapped, raw);
    if (status == CUDA_SUCCESS) registration.set_state(GlState::in_use);
    return status;
  });
  mapping->set_ready(operation.timeline(), ticket);
  describe(*mapping, registration);
  size = mapping->size;
  return resource->mapping = resource->owner->publish(std::move(mapping));
}

void unmap_gl_object(Handle object, Handle stream, const std::string& thread) {
  CallGuard<GlResource> resource;
  try {
    resource = CallGuard<GlResource>(object);
  } catch (const StateError&) {
    return carry_out_gl_releases(GlWait::unmap);
  }
  GlRegistration& registration = *resource->registration;
  const bool gone = registration.place() == os::GlMark::Place::gone;
  if (!gone) registration.require_here(thread);
  lifetime::HandleTable::close(resource->mapping);
  if (gone) return;
  if (!util::poll_until([&] { return registration.state() != GlState::in_use; },
                        kPatienceForMappingUsers)) {
    throw StateError(registration.object().title() +
                     " cannot be unmapped while a borrow or another thread's copy holds it. End "
                     "that, and close the mapping again.");
  }
  if (registration.state() == GlState::unmapped) return;
  try {
    try {
      unmap_in_order(*resource, stream);
    } catch (const StateError&) {
      // The stream is closed, or is being captured.
      registration.unmap_on_host();
    }
  } catch (const ContextLost&) {
    return;  // Closing is quiet, and every other call reports the loss.
  }
}

}  // namespace cleat::interop
