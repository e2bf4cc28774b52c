/**
 * OpenGL buffers and textures for CUDA to work on. It takes plain OpenGL names, so it suits LWJGL,
 * JOGL and any other binding. {@link dev.cleat.gl.CudaGl} is the place to start.
 */
@NullMarked
package dev.cleat.gl;

import org.jspecify.annotations.NullMarked;
