// Real matrices in the forms that tensor cores multiply, and their products in float32.
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

#include "kernels/core/array.hpp"

namespace ff {

enum class Rounding : std::uint8_t {
  half,   ///< to float16
  split,  ///< to a high plus a low float16 part, which takes a second product
  none,   ///< float32, the only form on the CPU
};

/// The rms relative error of Rounding::half.
constexpr double half_rounding_error = 2.1e-4;

bool multiplies_halves(Device device);

/// Row-major, in memory with room for a float32 per element. With Rounding::split, the matrix of
/// low parts follows the matrix of high parts.
struct RoundedMatrix {
  /// No value may be larger in magnitude than `bound`.
  RoundedMatrix(const View<float>& memory, Index row_count, Index column_count, Rounding form,
                double bound);

  /// Stores a value, and returns it as rounded. With Rounding::split that is its high part alone.
  FF_KERNEL float put(Index element, float value) const {
#ifdef __CUDA_ARCH__
    if (rounding != Rounding::none) {
      auto* const halves = reinterpret_cast<__half*>(data);
      const __half high = __float2half_rn(scale * value);
      halves[element] = high;
      if (rounding == Rounding::split) {
        halves[rows * stride + element] = __float2half_rn(scale * value - __half2float(high));
      }
      return __half2float(high) * unscale;
    }
#endif
    data[element] = value;
    return value;
  }

  void clear() const;

  /// The same matrix with its first columns only.
  [[nodiscard]] RoundedMatrix leading(Index column_count) const;

  /// The same matrix with no low parts.
  [[nodiscard]] RoundedMatrix coarse() const;

  float* data;
  Device device;
  Rounding rounding;
  Index rows;
  Index columns;
  Index stride;
  float scale = 1;  ///< a power of 2, which fits the values into float16's range
  float unscale = 1;
};

/// Tensor cores are fastest where every length is a multiple of this.
constexpr Index padded(Index length) {
  return ceil_div(length, 64) * 64;
}

/// product = a b^T.
void multiply_rows(const RoundedMatrix& a, const RoundedMatrix& b, const View<float>& product);

/// product = a^T b, or if it `adds`, product += a^T b.
void multiply_columns(const RoundedMatrix& a, const RoundedMatrix& b, bool adds,
                      const View<float>& product);

/// One call of a column-major BLAS: c = alpha op(a) op(b) + beta c, where c is m x n.
struct RealProduct {
  bool halves;
  bool transpose_a;
  bool transpose_b;
  int m, n, k;
  float alpha;
  const void* a;
  int a_stride;
  const void* b;
  int b_stride;
  float beta;
  float* c;
};

void multiply(Cuda, const RealProduct& product);

}  // namespace ff
