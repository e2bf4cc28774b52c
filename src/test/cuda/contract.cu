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
}
