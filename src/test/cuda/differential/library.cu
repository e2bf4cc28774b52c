// Built as a fatbin that cases load, or register, by hand.
extern "C" {
__device__ int library_offset = 40;
__managed__ int library_calls = 0;

__global__ void library_add(int* data, int operand) {
  data[threadIdx.x] += operand + library_offset;
}

__global__ void library_count() { ++library_calls; }
}
