// Kernels of many kinds, whose results the host can work out. Each takes (in, out).
#include <cuda_fp16.h>

#include "varied.hpp"

using namespace cleat::varied;

#define KERNEL(name) extern "C" __global__ void name(const Word* in, Word* out)
#define PER_THREAD(name) \
  KERNEL(run_##name) { out[me()] = name(in[2 * me()], in[2 * me() + 1]); }

constexpr unsigned kAll = 0xffffffff;

__device__ unsigned me() { return blockIdx.x * blockDim.x + threadIdx.x; }

PER_THREAD(integers)
PER_THREAD(loops)
PER_THREAD(switches)
PER_THREAD(recursion)
PER_THREAD(indirect_calls)
PER_THREAD(structures)
PER_THREAD(local_arrays)
PER_THREAD(exact_floats)

KERNEL(math_library) {
  const float x = math_argument(in[me()]);
  out[2 * me()] = bits_as<Word, double>(math_function<float>(me() % kMathFunctions, x));
  out[2 * me() + 1] = bits_as<Word>(math_function<double>(me() % kMathFunctions, x));
}

KERNEL(fast_math) {
  const float x = math_argument(in[me()]) / 16;
  const float results[] = {__sinf(x), __cosf(x), __expf(x), __logf(x), rsqrtf(x), __fdividef(3, x)};
  out[me()] = bits_as<Word, double>(results[me() % 6]);
}

KERNEL(halves) {
  const __half2 pair = __floats2half2_rn(in[me()] % 32, in[me()] % 7);
  const __half2 result = __hfma2(pair, pair, __lowhigh2highlow(pair));
  out[me()] = __half2int_rn(result.x) * 1000 + __half2int_rz(__hmax(result.y, __int2half_rn(9)));
}

KERNEL(coordinates) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned index = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[index] = in[index] + __shfl_sync(__activemask(), thread, 0) + gridDim.z;
}

__device__ __noinline__ Word digest_through_pointer(const Record* record) {
  return digest_of(*record);
}

extern "C" __global__ void by_value(const Word* in, Word* out,
                                    const __grid_constant__ Record record) {
  out[me()] = digest_through_pointer(&record) + record.counts[in[me()] % 5];
}

struct [[gnu::packed]] Link {
  char tag;
  const int* target;
};

__constant__ int primes[6] = {2, 3, 5, 7, 11, 13};
__device__ int squares[8] = {0, 1, 4, 9, 16};
__device__ const int* pointers[2] = {squares + 3, primes + 4};
__device__ Link packed_link = {'x', squares + 2};
__device__ double ratio = -2.5;

KERNEL(variables) {
  const Word a = in[me()];
  out[me()] = primes[a % 6] + 100 * squares[a % 8] + 10000 * *pointers[a % 2] +
              static_cast<int>(ratio * *packed_link.target) * packed_link.tag;
}

__device__ __noinline__ Word swap_through(Word* place, Word value) {
  const Word old = *place;
  *place = value;
  return old + __isShared(place) + 2 * __isLocal(place) + 4 * __isGlobal(place);
}

KERNEL(generic_pointers) {
  __shared__ Word shared[128];
  Word local = shared[threadIdx.x] = out[me()] = in[me()];
  Word* const places[] = {shared + threadIdx.x, &local, out + me()};
  Word* place = places[me() % 3];
  const Word old = swap_through(place, 1000);
  out[me()] = old + *place;
}

KERNEL(vectors) {
  const uint4 four = __ldg(reinterpret_cast<const uint4*>(in) + me());
  const char4 bytes = reinterpret_cast<const char4*>(in)[4 * me()];
  const unsigned last = *(reinterpret_cast<const volatile unsigned short*>(in) + 8 * me() + 7);
  reinterpret_cast<uint4*>(out)[me()] = {four.z, four.w, four.x + bytes.y, four.y + last};
}

KERNEL(block_scan) {
  extern __shared__ Word sums[];
  __shared__ char base;
  if (threadIdx.x == 0) base = 5;
  sums[threadIdx.x] = in[me()];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const Word before = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
    __syncthreads();
    sums[threadIdx.x] += before;
  }
  out[me()] = sums[threadIdx.x] + base;
}

KERNEL(barrier_votes) {
  if (threadIdx.x >= 96) return;
  const int odd = __syncthreads_count(in[me()] % 2);
  const int all = __syncthreads_and(in[me()] % 97 != 0);
  out[me()] = odd * 4 + (all != 0) * 2 + (__syncthreads_or(in[me()] % 97 == 1) != 0);
}

/// The first warp hands eight values to the second, through named barriers.
KERNEL(producer_and_consumer) {
  __shared__ volatile Word slots[32];
  Word hash = 0;
  for (unsigned round = 0; round < 8; ++round) {
    if (threadIdx.x < 32) {
      slots[threadIdx.x] = in[me()] + round;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      hash = mixed(hash, slots[threadIdx.x - 32]);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  out[me()] = hash;
}

/// Odd and even values form two teams, which then meet from the two sides of a branch.
KERNEL(divergent_warps) {
  const auto value = static_cast<unsigned>(in[me()]);
  const unsigned odd = __ballot_sync(kAll, value % 2);
  Word result = 0;
  if (value % 2 != 0) {
    result = __reduce_add_sync(odd, value);
    result += __shfl_xor_sync(kAll, value, 1);
  } else {
    result = __popc(__match_any_sync(~odd, value % 8));
    result ^= __shfl_xor_sync(kAll, value, 1);
  }
  __syncwarp();
  out[me()] = result;
}

KERNEL(histogram) {
  __shared__ unsigned counts[16];
  if (threadIdx.x < 16) counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[in[me()] % 16], 1);
  auto* totals = reinterpret_cast<unsigned long long*>(out);
  atomicMax(totals + 16, in[me()]);
  atomicAdd(reinterpret_cast<double*>(out + 17), 0.5);
  __syncthreads();
  if (threadIdx.x < 16) atomicAdd(totals + threadIdx.x, counts[threadIdx.x]);
}

/// Lanes of one warp contend for the lock too. The attempts are counted so that a failure ends.
KERNEL(spin_lock) {
  auto* lock = reinterpret_cast<unsigned*>(out + 1);
  for (int attempt = 0; atomicCAS(lock, 0, 1) != 0; ++attempt) {
    if (attempt > 1 << 20) return;
  }
  __threadfence();
  *static_cast<volatile Word*>(out) = *static_cast<volatile Word*>(out) + in[me()];
  __threadfence();
  atomicExch(lock, 0);
}

/// Each block waits for the one after it, which cannot work if blocks run one at a time.
KERNEL(chain_of_blocks) {
  volatile Word* links = out;
  if (threadIdx.x != 0) return;
  const bool last = blockIdx.x + 1 == gridDim.x;
  for (int attempt = 0; !last && links[blockIdx.x + 1] == 0; ++attempt) {
    if (attempt > 1 << 22) return;
  }
  links[blockIdx.x] = mixed(last ? 0 : links[blockIdx.x + 1], in[blockIdx.x]) | 1;
}

KERNEL(timers) {
  const auto timer = [] {
    Word time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  const Word start = timer();
  const long long first_tick = clock64();
  for (int attempt = 0; attempt < 1 << 20 && timer() - start < 100000; ++attempt) __nanosleep(1000);
  out[me()] = (timer() - start >= 100000) + (clock64() > first_tick);
}
