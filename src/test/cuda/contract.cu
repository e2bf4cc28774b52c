// Kernels for the driver contract suite.

__device__ int counter = 5;
__device__ __managed__ int shared_counter = 9;

namespace {

__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

}  // namespace

extern "C" {

// flags[0] releases it. It sets flags[1] as it starts and flags[2] as it ends, and keeps reading
// `held`, if there is one.
__global__ void stall(volatile int* flags, unsigned long long timeout, const volatile int* held) {
  const unsigned long long start = nanoseconds();
  do {
    if (held != nullptr) flags[3] = *held;
    flags[1] = 1;
    __nanosleep(20000);
  } while (flags[0] == 0 && nanoseconds() - start < timeout);
  flags[2] = 1;
}

__global__ void store(int* target, int value) {
  target[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

// The digits of the result show in which order launches ran.
__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }

__global__ void bump_counters() {
  ++counter;
  ++shared_counter;
}

__global__ void store_through(int** target, int value) { **target = value; }

__global__ void sample(cudaTextureObject_t texture, float x, float y, float* value) {
  *value = tex2D<float>(texture, x, y);
}

__global__ void paint(cudaSurfaceObject_t surface, int byte, int y, float value) {
  surf2Dwrite(value, surface, byte, y);
}

// It samples until `flags[0]` releases it, and sets flags[1] once it has.
__global__ void keep_sampling(cudaTextureObject_t texture, volatile int* flags,
                              unsigned long long timeout) {
  const unsigned long long start = nanoseconds();
  do {
    flags[2] = tex2D<int>(texture, 0, 0);
    flags[1] = 1;
    __nanosleep(20000);
  } while (flags[0] == 0 && nanoseconds() - start < timeout);
}
}
