#include "bridge/graphics.hpp"

#include "bridge/status.hpp"
#include "work/gl_mapping.hpp"

using namespace cleat;
using bridge::guarded;
using bridge::string_of;

static_assert(CLEAT_GL_BUFFER == os::GlObject::kBuffer &&
              CLEAT_GL_TEXTURE_2D == os::GlObject::kTexture2d &&
              CLEAT_GL_TEXTURE_3D == os::GlObject::kTexture3d);

int64_t cleat_gl_device(const int8_t* thread, int32_t thread_size) noexcept {
  return guarded([&] { return work::gl_device(string_of(thread, thread_size)); });
}

int64_t cleat_gl_register(int64_t context, int32_t target, int32_t name, const int8_t* thread,
                          int32_t thread_size) noexcept {
  return guarded([&] {
    const os::GlObject object{static_cast<unsigned>(target), static_cast<unsigned>(name)};
    return work::register_gl_object(context, object, string_of(thread, thread_size));
  });
}

int64_t cleat_gl_map(int64_t object, int64_t stream, const int8_t* thread, int32_t thread_size,
                     int64_t* out) noexcept {
  return guarded([&] {
    work::MappedShape shape{};
    const auto mapping = work::map_gl_object(object, stream, string_of(thread, thread_size), shape);
    bridge::write(out, {shape.bytes, shape.width, shape.height, shape.depth, shape.texel_bytes});
    return mapping;
  });
}

int64_t cleat_gl_unmap(int64_t object, int64_t stream, const int8_t* thread,
                       int32_t thread_size) noexcept {
  return guarded([&] { work::unmap_gl_object(object, stream, string_of(thread, thread_size)); });
}

int64_t cleat_gl_copy(int64_t stream, int64_t mapping, int64_t buffer, int64_t offset, int64_t size,
                      bool to_texture) noexcept {
  return guarded([&] {
    work::copy_gl_texture(stream, mapping, bridge::range_of(buffer, offset, size), to_texture);
  });
}

int64_t cleat_gl_carry_out_releases(bool may_wait) noexcept {
  work::carry_out_gl_releases(may_wait ? work::GlPatience::wait : work::GlPatience::if_idle);
  return 0;
}
