#pragma once

#include <sstream>
#include <thread>

#include "cleat/context.hpp"
#include "cleat/device.hpp"

/// Shares OpenGL objects with CUDA. Registering and mapping need the OpenGL context current on the
/// calling thread, and throw StateError without it. A registered object may be closed or destroyed
/// on any thread: a later call on an OpenGL thread then releases it in the driver.
namespace cleat::inline CLEAT_RELEASE_NAMESPACE::gl {

namespace detail {

using namespace cleat::detail;

/// Names the calling thread in errors.
inline std::string this_thread() {
  return (std::ostringstream() << std::this_thread::get_id()).str();
}

/// The time in which CUDA has an object. It is a local variable of the thread that mapped it.
class Mapping {
 public:
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (mapped_) ignore_error(cleat_gl_unmap(object_, stream_, "", 0));
  }

  /// Hands the object back, as the destructor does, but throws if that fails. OpenGL's later
  /// commands follow all the work that was queued on it.
  void unmap() {
    if (mapped_) check(cleat_gl_unmap(object_, stream_, this_thread().c_str(), -1));
    mapped_ = false;
  }

 protected:
  Mapping(cleat_handle object, cleat_handle stream)
      : object_(object),
        stream_(stream),
        mapping_(check(cleat_gl_map(object, stream, this_thread().c_str(), -1, &size_))) {}

  std::int64_t size_ = 0;
  cleat_handle object_;
  cleat_handle stream_;
  cleat_handle mapping_;

 private:
  bool mapped_ = true;
};

template <typename Registered>
Registered register_object(const Context& gpu, std::int32_t target, unsigned name) {
  return Access::make<Registered>(check(cleat_gl_register(
      Access::handle(gpu), target, static_cast<std::int32_t>(name), this_thread().c_str(), -1)));
}

}  // namespace detail

class MappedBuffer : public detail::Mapping {
 public:
  /// The buffer's memory, for any stream and thread. Using it after the mapping throws StateError.
  DeviceSpan buffer() const {
    return detail::Access::make<DeviceSpan>(cleat_buffer_span(mapping_, 0, size_));
  }

 private:
  friend detail::Access;
  MappedBuffer(cleat_handle object, cleat_handle stream) : Mapping(object, stream) {}
};

/// A texture's first level. In a buffer, its texels lie row after row, and then slice after slice.
class MappedTexture : public detail::Mapping {
 public:
  /// The texture as an array, for any stream and thread. Using it after the mapping throws
  /// StateError.
  const ArrayView& array() const noexcept { return array_; }

  std::size_t size() const noexcept { return array_.size(); }
  std::size_t width() const noexcept { return array_.extent().x; }
  std::size_t height() const noexcept { return array_.extent().y; }
  std::size_t depth() const noexcept { return array_.extent().z; }
  std::size_t texel_size() const { return array_.format().size(); }

  /// These two queue a copy on the stream that mapped it. A source has exactly size() bytes.
  template <detail::AnySpan Span>
  void copy_from(const Span& from) const {
    copy(detail::Access::box(from), detail::Access::box(array_));
  }
  template <detail::AnySpan Span>
  void copy_to(const Span& to) const {
    copy(detail::Access::box(array_), detail::Access::box(to));
  }

 private:
  friend detail::Access;
  MappedTexture(cleat_handle object, cleat_handle stream)
      : Mapping(object, stream),
        array_(detail::Access::make<ArrayView>(cleat_buffer_span(mapping_, 0, size_))) {}

  void copy(const cleat_box& from, const cleat_box& to) const {
    detail::check(cleat_stream_copy_box(stream_, &from, &to));
  }

  ArrayView array_;
};

/// Owns the registration of an OpenGL object, and not the object.
template <typename Mapped>
class Registered {
 public:
  /// Hands the object to CUDA. The stream's later work follows OpenGL's earlier commands, and
  /// OpenGL must leave the object alone meanwhile.
  Mapped map(const Stream& stream) const {
    return detail::Access::make<Mapped>(owner_.get(), detail::Access::handle(stream));
  }

  void close() const noexcept {
    owner_.close();
    cleat_gl_carry_out_releases(false);
  }

 private:
  friend detail::Access;
  explicit Registered(cleat_handle handle) noexcept : owner_(handle) {}

  detail::Owner owner_;
};

using Buffer = Registered<MappedBuffer>;
using Texture = Registered<MappedTexture>;

/// The device that draws for the current OpenGL context.
inline Device device() {
  return Device(
      static_cast<int>(detail::check(cleat_gl_device(detail::this_thread().c_str(), -1))));
}

/// These three take an object that has its storage, and wait for running kernels.
inline Buffer register_buffer(const Context& gpu, unsigned name) {
  return detail::register_object<Buffer>(gpu, CLEAT_GL_BUFFER, name);
}
inline Texture register_texture_2d(const Context& gpu, unsigned name) {
  return detail::register_object<Texture>(gpu, CLEAT_GL_TEXTURE_2D, name);
}
inline Texture register_texture_3d(const Context& gpu, unsigned name) {
  return detail::register_object<Texture>(gpu, CLEAT_GL_TEXTURE_3D, name);
}

/// Carries out the releases that wait for the current OpenGL context. Call it before destroying
/// that context. It may wait for running kernels.
inline void release_pending() noexcept { cleat_gl_carry_out_releases(true); }

}  // namespace cleat::inline CLEAT_RELEASE_NAMESPACE::gl
