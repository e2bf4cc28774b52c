#pragma once

#include <cuda_runtime_api.h>

/// Queues `*total += *step * factor` with `<<<>>>`.
void launch_add(cudaStream_t stream, unsigned* total, const unsigned* step, int factor);
