#pragma once

#include "interop/external.hpp"
#include "interop/gl_registration.hpp"

/// OpenGL objects behind handles. `thread` names the caller in errors.
namespace cleat::interop {

Handle register_gl_object(Handle context, os::GlObject object, const std::string& thread);

/// Orders the stream after OpenGL's work. Returns the mapping, which closes with the object.
/// It serves as a device buffer, or for a texture as an array of its first level.
Handle map_gl_object(Handle object, Handle stream, const std::string& thread, std::size_t& size);

/// Closes the mapping, and orders OpenGL's later work after every stream's work on it.
void unmap_gl_object(Handle object, Handle stream, const std::string& thread);

}  // namespace cleat::interop
