#include "kernels/core/matrix.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "kernels/core/executor.hpp"
#include "kernels/core/gpu/cuda.hpp"
#include "kernels/core/rounded_matrix.hpp"

namespace ff {
namespace {

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
}

void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error("cuSOLVER failed with code " + std::to_string(status));
}

struct BlasHandle : std::shared_ptr<cublasContext> {
  BlasHandle() {
    cublasHandle_t created = nullptr;
    check(cublasCreate(&created));
    reset(created, cublasDestroy);
  }
};

struct SolverHandle : std::shared_ptr<cusolverDnContext> {
  SolverHandle() {
    cusolverDnHandle_t created = nullptr;
    check(cusolverDnCreate(&created));
    reset(created, cusolverDnDestroy);
  }
};

cublasHandle_t blas() {
  auto* const handle = Executor::current().resource<BlasHandle>().get();
  check(cublasSetStream(handle, compute_stream()));
  return handle;
}

cusolverDnHandle_t solver() {
  auto* const handle = Executor::current().resource<SolverHandle>().get();
  check(cusolverDnSetStream(handle, compute_stream()));
  return handle;
}

}  // namespace

void multiply(Cuda, const Factor& a, const Factor& b, const View<Complex>& product, Index count) {
  const auto m = static_cast<int>(a.rows());
  const auto k = static_cast<int>(a.columns());
  const auto n = static_cast<int>(b.columns());
  const cuComplex one{1, 0};
  const cuComplex zero{0, 0};
  check(cublasCgemmStridedBatched(
      blas(), b.adjoint ? CUBLAS_OP_C : CUBLAS_OP_N, a.adjoint ? CUBLAS_OP_C : CUBLAS_OP_N, n, m, k,
      &one, reinterpret_cast<const cuComplex*>(b.matrix.data()), b.adjoint ? k : n, Index{k} * n,
      reinterpret_cast<const cuComplex*>(a.matrix.data()), a.adjoint ? m : k, 0, &zero,
      reinterpret_cast<cuComplex*>(product.data()), n, Index{m} * n, static_cast<int>(count)));
}

void multiply(Cuda, const RealProduct& p) {
  const cudaDataType type = p.halves ? CUDA_R_16F : CUDA_R_32F;
  check(cublasGemmEx(blas(), p.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                     p.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N, p.m, p.n, p.k, &p.alpha, p.a, type,
                     p.a_stride, p.b, type, p.b_stride, &p.beta, p.c, CUDA_R_32F, p.m,
                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

std::vector<float> diagonalize(Cuda, const View<Complex>& matrix) {
  const auto n = static_cast<int>(matrix.extent(0));
  auto* const elements = reinterpret_cast<cuComplex*>(matrix.data());
  const Array<float> values({n}, Device::cuda);
  const Array<int> status({1}, Device::cuda);
  int count = 0;
  check(cusolverDnCheevd_bufferSize(solver(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                                    elements, n, values.data(), &count));
  const Array<cuComplex> work({count}, Device::cuda);
  check(cusolverDnCheevd(solver(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, elements, n,
                         values.data(), work.data(), count, status.data()));
  if (download(status)[0] != 0) throw std::runtime_error("cuSOLVER found no eigenvalues");
  return download(values);
}

}  // namespace ff
