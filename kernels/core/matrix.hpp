// Dense complex matrices, row-major, through BLAS and LAPACK or cuBLAS and cuSOLVER.
#pragma once

#include "kernels/core/array.hpp"

namespace ff {

/// A matrix, or its conjugate transpose.
struct Factor {
  View<const Complex> matrix;
  bool adjoint = false;

  [[nodiscard]] Index rows() const { return matrix.extent(adjoint ? 1 : 0); }
  [[nodiscard]] Index columns() const { return matrix.extent(adjoint ? 0 : 1); }
};

inline Factor adjoint_of(const View<const Complex>& matrix) {
  return {matrix, true};
}

/// product = a b.
void multiply(const Factor& a, const Factor& b, const View<Complex>& product);

/// products[i] = a stack[i], for a stack [i, row, column].
void multiply_each(const View<const Complex>& a, const View<const Complex>& stack,
                   const View<Complex>& products);

/// Replaces a Hermitian matrix A by the unitary V for which V A V^H is diagonal, and returns that
/// diagonal, in rising order. So the rows of V are the conjugates of A's eigenvectors.
std::vector<float> diagonalize(const View<Complex>& matrix);

/// `b` and `product` are each the first of `count` consecutive matrices.
void multiply(Cuda, const Factor& a, const Factor& b, const View<Complex>& product, Index count);
std::vector<float> diagonalize(Cuda, const View<Complex>& matrix);

}  // namespace ff
