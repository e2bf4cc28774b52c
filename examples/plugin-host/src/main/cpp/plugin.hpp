#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>

/// What each plugin exports. Both return a cudaError_t.
extern "C" {
/// The thread need not have an OpenGL context yet.
[[gnu::visibility("default")]] int plugin_start();

/// Fills a square RGBA8 texture of the current OpenGL context: texel i gets `first` + i.
[[gnu::visibility("default")]] int plugin_draw(unsigned texture, int side, unsigned first);
}

#define PLUGIN_TRY(call)                                                 \
  if (const cudaError_t status = call) {                                 \
    std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
    return status;                                                       \
  }
