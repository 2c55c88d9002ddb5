// cuFFT, cuBLAS and cuSOLVER for the shared library, which opens each at its first need. They take
// 1.3 GB, and most callers need none of them. They are opened by their sonames, so the copy that a
// framework has loaded serves.
#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace {

void* find_function(const char* library, int version, const char* name) {
  const std::string file = std::string("lib") + library + ".so." + std::to_string(version);
  void* const opened = dlopen(file.c_str(), RTLD_LAZY);
  void* const function = opened == nullptr ? nullptr : dlsym(opened, name);
  if (function != nullptr) return function;
  throw std::runtime_error(std::string("this needs ") + file + ": " + dlerror() +
                           ". Install CUDA's libraries, or the package fourfold[cuda13].");
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define FF_QUOTED(name) #name
#define FF_FORWARD(library, version, name, ...)                                            \
  static auto* const function =                                                            \
      reinterpret_cast<decltype(&name)>(find_function(library, version, FF_QUOTED(name))); \
  return function(__VA_ARGS__)
#define FF_FFT(...) FF_FORWARD("cufft", CUFFT_VER_MAJOR, __VA_ARGS__)
#define FF_BLAS(...) FF_FORWARD("cublas", CUBLAS_VER_MAJOR, __VA_ARGS__)
#define FF_SOLVER(...) FF_FORWARD("cusolver", CUSOLVER_VER_MAJOR, __VA_ARGS__)

extern "C" {

cufftResult cufftCreate(cufftHandle* plan) {
  FF_FFT(cufftCreate, plan);
}
cufftResult cufftDestroy(cufftHandle plan) {
  FF_FFT(cufftDestroy, plan);
}
cufftResult cufftSetAutoAllocation(cufftHandle plan, int on) {
  FF_FFT(cufftSetAutoAllocation, plan, on);
}
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  FF_FFT(cufftSetStream, plan, stream);
}
cufftResult cufftSetWorkArea(cufftHandle plan, void* area) {
  FF_FFT(cufftSetWorkArea, plan, area);
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* sides, long long* in_sides,
                                long long in_stride, long long in_distance, long long* out_sides,
                                long long out_stride, long long out_distance, cufftType type,
                                long long batch, size_t* bytes) {
  FF_FFT(cufftMakePlanMany64, plan, rank, sides, in_sides, in_stride, in_distance, out_sides,
         out_stride, out_distance, type, batch, bytes);
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int sign) {
  FF_FFT(cufftExecC2C, plan, in, out, sign);
}
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out) {
  FF_FFT(cufftExecR2C, plan, in, out);
}
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out) {
  FF_FFT(cufftExecC2R, plan, in, out);
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  FF_BLAS(cublasCreate, handle);
}
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  FF_BLAS(cublasDestroy, handle);
}
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  FF_BLAS(cublasSetStream, handle, stream);
}
const char* cublasGetStatusString(cublasStatus_t status) {
  FF_BLAS(cublasGetStatusString, status);
}

cublasStatus_t cublasCgemmStridedBatched(cublasHandle_t handle, cublasOperation_t of_a,
                                         cublasOperation_t of_b, int m, int n, int k,
                                         const cuComplex* alpha, const cuComplex* a, int a_pitch,
                                         long long a_stride, const cuComplex* b, int b_pitch,
                                         long long b_stride, const cuComplex* beta, cuComplex* c,
                                         int c_pitch, long long c_stride, int count) {
  FF_BLAS(cublasCgemmStridedBatched, handle, of_a, of_b, m, n, k, alpha, a, a_pitch, a_stride, b,
          b_pitch, b_stride, beta, c, c_pitch, c_stride, count);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType a_type, int a_pitch, const void* b, cudaDataType b_type,
                            int b_pitch, const void* beta, void* c, cudaDataType c_type,
                            int c_pitch, cublasComputeType_t precision, cublasGemmAlgo_t method) {
  using Function =
      cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                     const void*, const void*, cudaDataType, int, const void*, cudaDataType, int,
                     const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
  // Its name is overloaded in C++.
  static auto* const function =
      reinterpret_cast<Function*>(find_function("cublas", CUBLAS_VER_MAJOR, "cublasGemmEx"));
  return function(handle, of_a, of_b, m, n, k, alpha, a, a_type, a_pitch, b, b_type, b_pitch, beta,
                  c, c_type, c_pitch, precision, method);
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  FF_SOLVER(cusolverDnCreate, handle);
}
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  FF_SOLVER(cusolverDnDestroy, handle);
}
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  FF_SOLVER(cusolverDnSetStream, handle, stream);
}

cusolverStatus_t cusolverDnCheevd_bufferSize(cusolverDnHandle_t handle, cusolverEigMode_t mode,
                                             cublasFillMode_t half, int n, const cuComplex* matrix,
                                             int pitch, const float* values, int* count) {
  FF_SOLVER(cusolverDnCheevd_bufferSize, handle, mode, half, n, matrix, pitch, values, count);
}

cusolverStatus_t cusolverDnCheevd(cusolverDnHandle_t handle, cusolverEigMode_t mode,
                                  cublasFillMode_t half, int n, cuComplex* matrix, int pitch,
                                  float* values, cuComplex* work, int count, int* status) {
  FF_SOLVER(cusolverDnCheevd, handle, mode, half, n, matrix, pitch, values, work, count, status);
}
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
