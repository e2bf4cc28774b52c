// With plugin_callee.cu, a shared object built with -rdc that a case loads and unloads.
extern __device__ int plugin_bias;
__device__ int triple_plus_bias(int value);

__global__ void child(int* data) { data[threadIdx.x] = triple_plus_bias(threadIdx.x); }

__global__ void parent(int* data) { child<<<1, 8>>>(data); }

extern "C" cudaError_t plugin_launch(int* data, bool from_device) {
  if (from_device) {
    parent<<<1, 1>>>(data);
  } else {
    child<<<1, 4>>>(data);
  }
  return cudaPeekAtLastError();
}

extern "C" cudaError_t plugin_set_bias(int bias) {
  return cudaMemcpyToSymbol(plugin_bias, &bias, sizeof bias);
}
