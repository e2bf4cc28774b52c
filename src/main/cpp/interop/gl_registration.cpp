#include "interop/gl_registration.hpp"

#include "resources/thread_bound_releases.hpp"

#include <algorithm>

#include "driver/device.hpp"
#include "os/library.hpp"

namespace cleat::interop {
namespace {

using driver::cu;
using GlPlace = os::GlMark::Place;

struct GlReleases {
  std::mutex mutex;
  std::vector<std::shared_ptr<GlRegistration>> due;
};

GlReleases& gl_releases() {
  static auto* const instance = new GlReleases;
  return *instance;
}

/// Calls a function of cudaGL.h, which cannot be included without OpenGL's own headers.
template <typename... Arguments>
CUresult call_cuda_gl(const char* symbol, Arguments... arguments) {
  void* function = driver::find(symbol);
  return function == nullptr ? CUDA_ERROR_NOT_SUPPORTED
                             : os::call<CUresult>(function, arguments...);
}

bool is_nvidias(const os::GlContext& gl) { return gl.vendor().starts_with("NVIDIA"); }

/// For a call that was made with a usable context.
void explain_unseen_context(CUresult status, const char* call) {
  if (status != CUDA_ERROR_INVALID_GRAPHICS_CONTEXT) return;
  throw Error(status,
              driver::failure_text(status, call) +
                  ". CUDA does not see an EGL context that NVIDIA's driver runs on a thread "
                  "of its own, as it does in a process that has LWJGL. Start the process "
                  "with __GL_THREADED_OPTIMIZATIONS=0.");
}

os::GlObject::Extent checked_extent(const os::GlContext& gl, const os::GlObject& object) {
  const auto extent = object.extent(gl);
  if (!extent) throw std::invalid_argument("The current context has no " + object.title() + ".");
  if (extent->front() == 0) throw std::invalid_argument(object.title() + " has no storage yet.");
  return *extent;
}

/// Returns whether it can be released now. In a lost context it can, and is only dropped.
bool make_ready(GlRegistration& registration, GlWait patience, bool gl_is_usable) {
  lifetime::DriverContext& context = registration.shared().context();
  if (const driver::OpenPass pass; context.lost() || context.was_reset()) return true;
  if (!gl_is_usable || registration.state() == GlRegistration::State::in_use) return false;
  if (registration.place() == GlPlace::elsewhere) return false;
  if (patience == GlWait::unmap && registration.state() == GlRegistration::State::idle) {
    registration.unmap_on_host();
  }
  return patience == GlWait::wait || registration.shared().streams_idle();
}

}  // namespace

os::GlContext usable_gl_context(const std::string& thread) {
  const auto gl = os::GlContext::current();
  if (!gl) {
    throw StateError("Thread \"" + thread +
                     "\" has no current OpenGL context. Make one current, or move the call to the "
                     "thread that draws.");
  }
  if (!is_nvidias(*gl)) {
    throw Error(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT,
                "CUDA cannot share objects with the OpenGL renderer \"" + gl->renderer() +
                    "\" of " + gl->vendor() +
                    ". Create the context on an NVIDIA GPU: pick its EGL device, or set "
                    "__NV_PRIME_RENDER_OFFLOAD=1 and __GLX_VENDOR_LIBRARY_NAME=nvidia.");
  }
  return *gl;
}

int gl_device(const std::string& thread) {
  constexpr int kAllDevices = 1;
  const os::GlContext gl = usable_gl_context(thread);
  driver::device_count();
  const driver::OpenPass pass;
  const lifetime::RelaxedCaptureScope relaxed;
  unsigned count = 0;
  CUdevice device = 0;
  const CUresult status = call_cuda_gl("cuGLGetDevices_v2", &count, &device, 1U, kAllDevices);
  if (status == CUDA_ERROR_NO_DEVICE || (status == CUDA_SUCCESS && count == 0)) {
    throw Unavailable(CUDA_ERROR_NO_DEVICE, "CUDA does not see the GPU that draws, " +
                                                gl.renderer() +
                                                ". CUDA_VISIBLE_DEVICES may hide it.");
  }
  explain_unseen_context(status, "cuGLGetDevices");
  driver::check(status, "cuGLGetDevices");
  return device;
}

GlRegistration::GlRegistration(memory::SharedStateRef shared, const os::GlContext& gl,
                               os::GlObject object)
    : shared_(std::move(shared)), object_(object), extent_(checked_extent(gl, object)), mark_(gl) {
  try {
    const lifetime::DriverCallScope enter(shared_->context());
    const bool buffer = object.target == os::GlObject::kBuffer;
    const char* name = buffer ? "cuGraphicsGLRegisterBuffer" : "cuGraphicsGLRegisterImage";
    const auto register_with = [&](unsigned flags) {
      return buffer ? call_cuda_gl(name, &raw_, object.name, 0U)
                    : call_cuda_gl(name, &raw_, object.name, object.target, flags);
    };
    CUresult status = register_with(CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST);
    // Some formats can be shared, but not as a surface.
    allows_surface_ = status == CUDA_SUCCESS;
    if (!buffer && (status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_NOT_SUPPORTED)) {
      status = register_with(0);
    }
    if (status == CUDA_ERROR_INVALID_VALUE && !buffer) {
      throw std::invalid_argument(
          "CUDA cannot share " + object.title() +
          ". It takes colour formats whose channels are all of 8, 16 or 32 bits, and are neither "
          "signed and normalised nor compressed.");
    }
    explain_unseen_context(status, name);
    shared_->context().check(status, name);
  } catch (...) {
    mark_.erase();
    throw;
  }
}

void GlRegistration::require_here(const std::string& thread) const {
  const GlPlace where = place();
  if (where == GlPlace::here) return;
  if (where == GlPlace::gone) {
    throw StateError("The context of " + object_.title() + " has been destroyed.");
  }
  throw StateError("Thread \"" + thread + "\" does not have the OpenGL context current in which " +
                   object_.title() + " was registered.");
}

void GlRegistration::require_unchanged() const {
  // The driver would go on mapping the old storage, which OpenGL no longer shows.
  if (object_.extent(mark_.context()) == extent_) return;
  throw StateError(object_.title() +
                   " has been deleted or resized since it was registered. Register it again.");
}

void GlRegistration::let_go(std::vector<lifetime::StreamPosition> uses) noexcept {
  last_uses_ = std::move(uses);
  state_ = State::idle;
}

void GlRegistration::unmap_on_host() {
  util::poll_until(
      [this] { return std::ranges::all_of(last_uses_, &lifetime::StreamPosition::poll); });
  const lifetime::DriverCallScope enter(shared_->context());
  CLEAT_CHECK(shared_->context(), cuGraphicsUnmapResources, 1, &raw_, shared_->service());
  state_ = State::unmapped;
}

void GlRegistration::release() {
  if (state_ == State::idle) unmap_on_host();
  // Polling first keeps the wait for our own work outside the exit gate.
  shared_->await_streams();
  const lifetime::DriverCallScope enter(shared_->context());
  CLEAT_GIVE_BACK(cuGraphicsUnregisterResource, raw_);
  if (place() == GlPlace::here) mark_.erase();
}

void release_on_gl_thread(std::shared_ptr<GlRegistration> registration) noexcept {
  GlReleases& releases = gl_releases();
  const std::lock_guard lock(releases.mutex);
  releases.due.push_back(std::move(registration));
  resources::thread_bound_releases = [](bool may_wait) noexcept {
    carry_out_gl_releases(may_wait ? GlWait::wait : GlWait::if_idle);
  };
}

void carry_out_gl_releases(GlWait patience) noexcept {
  if (driver::gate_state() != driver::GateState::open) return;
  GlReleases& releases = gl_releases();
  const auto list = [&] {
    const std::lock_guard lock(releases.mutex);
    return releases.due;
  };
  const auto due = list();
  if (due.empty()) return;
  const auto gl = os::GlContext::current();
  const bool gl_is_usable = gl && is_nvidias(*gl);
  for (const auto& registration : due) {
    const std::unique_lock turn(registration->releasing, std::try_to_lock);
    if (!turn || registration->released) continue;
    try {
      const lifetime::DriverContext& context = registration->shared().context();
      if (!make_ready(*registration, patience, gl_is_usable)) continue;
      if (!context.lost()) registration->release();
    } catch (const Error& error) {
      driver::log_failed_release(error);
      continue;
    }
    registration->released = true;
    const std::lock_guard lock(releases.mutex);
    std::erase(releases.due, registration);
  }
}

}  // namespace cleat::interop
