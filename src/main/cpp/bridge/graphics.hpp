#pragma once

#include <cstdint>

/// OpenGL objects. The conventions of bridge.hpp hold. `thread` names the caller in errors.

enum : int32_t { CLEAT_GL_BUFFER = 0, CLEAT_GL_TEXTURE_2D = 0x0DE1, CLEAT_GL_TEXTURE_3D = 0x806F };

#pragma GCC visibility push(default)
extern "C" {

int64_t cleat_gl_device(const int8_t* thread, int32_t thread_size) noexcept;
int64_t cleat_gl_register(int64_t context, int32_t target, int32_t name, const int8_t* thread,
                          int32_t thread_size) noexcept;
/// Returns the mapping, which serves as a buffer. Writes its bytes, and for a texture its width,
/// height, depth and bytes in a texel.
int64_t cleat_gl_map(int64_t object, int64_t stream, const int8_t* thread, int32_t thread_size,
                     int64_t* out) noexcept;
int64_t cleat_gl_unmap(int64_t object, int64_t stream, const int8_t* thread,
                       int32_t thread_size) noexcept;
int64_t cleat_gl_copy(int64_t stream, int64_t mapping, int64_t buffer, int64_t offset, int64_t size,
                      bool to_texture) noexcept;
/// Unregisters the released objects that this thread can. Unless it may wait, it does so only while
/// Cleat's streams are idle.
int64_t cleat_gl_carry_out_releases(bool may_wait) noexcept;
}
#pragma GCC visibility pop
