#include "interop/gl_mapping.hpp"
#include "util/c_result.hpp"

using namespace cleat;
using namespace cleat::util;

static_assert(CLEAT_GL_BUFFER == os::GlObject::kBuffer &&
              CLEAT_GL_TEXTURE_2D == os::GlObject::kTexture2d &&
              CLEAT_GL_TEXTURE_3D == os::GlObject::kTexture3d);

cleat_result cleat_gl_device(const char* thread, int32_t thread_size) {
  return guarded([&] { return interop::gl_device(string_of(thread, thread_size)); });
}

cleat_result cleat_gl_register(cleat_handle context, int32_t target, int32_t name,
                               const char* thread, int32_t thread_size) {
  return guarded([&] {
    const os::GlObject object{static_cast<unsigned>(target), static_cast<unsigned>(name)};
    return interop::register_gl_object(context, object, string_of(thread, thread_size));
  });
}

cleat_result cleat_gl_map(cleat_handle object, cleat_handle stream, const char* thread,
                          int32_t thread_size, int64_t* size) {
  return guarded([&] {
    std::size_t bytes = 0;
    const auto mapping =
        interop::map_gl_object(object, stream, string_of(thread, thread_size), bytes);
    write(size, {bytes});
    return mapping;
  });
}

cleat_result cleat_gl_unmap(cleat_handle object, cleat_handle stream, const char* thread,
                            int32_t thread_size) {
  return guarded([&] { interop::unmap_gl_object(object, stream, string_of(thread, thread_size)); });
}

cleat_result cleat_gl_carry_out_releases(bool may_wait) {
  interop::carry_out_gl_releases(may_wait ? interop::GlWait::wait : interop::GlWait::if_idle);
  return 0;
}
