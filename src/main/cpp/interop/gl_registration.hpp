#pragma once

#include <mutex>

#include "memory/shared_states.hpp"
#include "os/opengl.hpp"

/// Note [OpenGL releases]
/// The driver unmaps and unregisters only where an OpenGL context is current, and a failed attempt
/// spoils the resource. Unregistering waits for every kernel on the device. A resource that is left
/// keeps its memory for good, even past the end of both contexts; but once its own OpenGL context
/// is gone, any other will do for unregistering it.
///
/// So a closed registration joins a list, with its shared state, and a thread that has a suitable
/// context carries it out later.
namespace cleat::interop {

/// The calling thread's OpenGL context, if CUDA can work with it. Otherwise it throws, naming the
/// thread or the renderer, and has not called the driver.
os::GlContext usable_gl_context(const std::string& thread);

/// The device that draws for the calling thread's OpenGL context.
int gl_device(const std::string& thread);

/// An OpenGL object that the driver knows. But for let_go(), only a thread with its OpenGL context
/// calls it, so one at a time.
class GlRegistration {
 public:
  /// Between let_go() and the driver's unmap, it is idle.
  enum class State { unmapped, in_use, idle };

  /// Waits for every kernel on the device.
  GlRegistration(memory::SharedStateRef shared, const os::GlContext& gl, os::GlObject object);

  CUgraphicsResource raw() const noexcept { return raw_; }
  bool allows_surface() const noexcept { return allows_surface_; }
  const os::GlObject& object() const noexcept { return object_; }
  memory::SharedContextState& shared() const noexcept { return *shared_; }
  os::GlMark::Place place() const noexcept { return mark_.place(); }

  /// These throw StateError unless its own context is current, and unless it is as it was.
  void require_here(const std::string& thread) const;
  void require_unchanged() const;

  State state() const noexcept { return state_; }
  void set_state(State state) noexcept { state_ = state; }

  /// Says that nothing but this queued work can touch the mapping any more.
  void let_go(std::vector<lifetime::StreamPosition> uses) noexcept;

  /// What must come before the unmap of an idle mapping.
  const std::vector<lifetime::StreamPosition>& last_uses() const noexcept { return last_uses_; }

  /// Unmaps an idle mapping without a stream of the caller's, and so waits for its last uses.
  void unmap_on_host();

  /// Unmaps and unregisters. The mapping must not be in use.
  void release();

  /// Lets one thread at a time try to release it, and guards `released`.
  std::mutex releasing;
  bool released = false;

 private:
  const memory::SharedStateRef shared_;
  const os::GlObject object_;
  const os::GlObject::Extent extent_;
  const os::GlMark mark_;
  CUgraphicsResource raw_ = nullptr;
  bool allows_surface_ = false;
  std::atomic<State> state_{State::unmapped};
  std::vector<lifetime::StreamPosition> last_uses_;
};

/// Adds to the list. It neither waits nor calls the driver.
void release_on_gl_thread(std::shared_ptr<GlRegistration> registration) noexcept;

enum class GlWait {
  /// Only where no stream of ours has work, so that nothing but other code's kernels is waited for.
  if_idle,
  /// The same, but a mapping is unmapped in any case, after the work on it.
  unmap,
  wait,
};

/// Carries out the releases that the calling thread can.
void carry_out_gl_releases(GlWait patience) noexcept;

}  // namespace cleat::interop
