#ifndef CLEAT_C_OPENGL_H
#define CLEAT_C_OPENGL_H

#include "cleat/c/span.h"

/// These need a current OpenGL context. `thread` names the caller in errors.

enum { CLEAT_GL_BUFFER = 0, CLEAT_GL_TEXTURE_2D = 0x0DE1, CLEAT_GL_TEXTURE_3D = 0x806F };

/// The device that draws for the current OpenGL context.
CLEAT_API cleat_result cleat_gl_device(const char* thread, int32_t thread_size);
CLEAT_API cleat_result cleat_gl_register(cleat_handle context, int32_t target, int32_t name,
                                         const char* thread, int32_t thread_size);
/// Returns the mapping, which serves as a buffer or as an array. Writes its bytes.
CLEAT_API cleat_result cleat_gl_map(cleat_handle object, cleat_handle stream, const char* thread,
                                    int32_t thread_size, int64_t* size);
CLEAT_API cleat_result cleat_gl_unmap(cleat_handle object, cleat_handle stream, const char* thread,
                                      int32_t thread_size);
/// Unregisters the released objects that this thread can. Unless it may wait, it does so only while
/// Cleat's streams are idle.
CLEAT_API cleat_result cleat_gl_carry_out_releases(bool may_wait);

#endif
