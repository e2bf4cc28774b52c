// cuBLAS, which has a runtime of its own inside, on our memory, our stream and in our capture.
#include <cublas_v2.h>

#include <vector>

#include "require.hpp"

namespace {

constexpr int kSide = 256;
constexpr int kCells = kSide * kSide;

/// Small whole numbers, so that every order of summation gives the same floats.
__global__ void make_matrix(float* cells, int modulus) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  cells[i] = static_cast<float>(i % modulus - 3);
}

void check_product(const char* name, const float* product, float times, cudaStream_t stream) {
  std::vector<float> found(kCells);
  REQUIRE_OK(
      cudaMemcpyAsync(found.data(), product, kCells * sizeof(float), cudaMemcpyDefault, stream));
  REQUIRE_OK(cudaStreamSynchronize(stream));
  double total = 0;
  for (int cell = 0; cell < kCells; ++cell) {
    int wanted = 0;
    for (int k = 0; k < kSide; ++k) {
      wanted += ((k * kSide + cell % kSide) % 7 - 3) * ((cell / kSide * kSide + k) % 11 - 3);
    }
    REQUIRE_EQUAL(found[cell] == times * wanted, true);
    total += found[cell] * found[cell];
  }
  std::printf("%s %.0f\n", name, total);
}

}  // namespace

int main() {
  cudaStream_t stream = nullptr;
  cublasHandle_t blas = nullptr;
  float* a = nullptr;
  REQUIRE_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  REQUIRE_OK(cudaMalloc(&a, 3 * kCells * sizeof(float)));
  float* const b = a + kCells;
  float* const c = b + kCells;
  REQUIRE_OK(cublasCreate(&blas));
  REQUIRE_OK(cublasSetStream(blas, stream));
  make_matrix<<<kSide, kSide, 0, stream>>>(a, 7);
  make_matrix<<<kSide, kSide, 0, stream>>>(b, 11);
  const auto multiply = [&](float keep) {
    const float one = 1;
    return cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, a, kSide, b,
                       kSide, &keep, c, kSide);
  };
  REQUIRE_OK(multiply(0));
  check_product("sgemm", c, 1, stream);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  REQUIRE_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  REQUIRE_OK(multiply(1));
  REQUIRE_OK(cudaStreamEndCapture(stream, &graph));
  REQUIRE_OK(cudaGraphInstantiate(&instance, graph));
  for (int i = 0; i < 2; ++i) REQUIRE_OK(cudaGraphLaunch(instance, stream));
  check_product("captured sgemm", c, 3, stream);

  REQUIRE_OK(cudaGraphExecDestroy(instance));
  REQUIRE_OK(cudaGraphDestroy(graph));
  REQUIRE_OK(cublasDestroy(blas));
  REQUIRE_OK(cudaFree(a));
  REQUIRE_OK(cudaStreamDestroy(stream));
}
