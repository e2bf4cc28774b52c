extern "C" __global__ void sum(const int* values, int count, unsigned long long* total) {
  long long own = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    own += values[i];
  }
  atomicAdd(total, static_cast<unsigned long long>(own));
}
