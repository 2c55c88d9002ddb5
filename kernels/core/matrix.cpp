// The libraries are column-major, so they see transposes: (a b)^T = b^T a^T.
#include "kernels/core/matrix.hpp"

#include <limits>

// The Fortran interfaces, which every BLAS and LAPACK has. The last arguments are text lengths.
extern "C" {
void cgemm_(const char*, const char*, const int*, const int*, const int*, const ff::Complex*,
            const ff::Complex*, const int*, const ff::Complex*, const int*, const ff::Complex*,
            ff::Complex*, const int*, std::size_t, std::size_t);
void cheevd_(const char*, const char*, const int*, ff::Complex*, const int*, float*, ff::Complex*,
             const int*, float*, const int*, int*, const int*, int*, std::size_t, std::size_t);
}

namespace ff {
namespace {

void multiply(Cpu, const Factor& a, const Factor& b, const View<Complex>& product, Index count) {
  const auto m = static_cast<int>(a.rows());
  const auto k = static_cast<int>(a.columns());
  const auto n = static_cast<int>(b.columns());
  const Complex one = 1;
  const Complex zero = 0;
  for (Index i = 0; i < count; ++i) {
    cgemm_(b.adjoint ? "C" : "N", a.adjoint ? "C" : "N", &n, &m, &k, &one,
           b.matrix.data() + i * k * n, b.adjoint ? &k : &n, a.matrix.data(), a.adjoint ? &m : &k,
           &zero, product.data() + i * m * n, &n, 1, 1);
  }
}

std::vector<float> diagonalize(Cpu, const View<Complex>& matrix) {
  const auto n = static_cast<int>(matrix.extent(0));
  // LAPACK's documented needs, with room for blocks of 64 columns.
  const int complex_count = n * n + 66 * n + 4200;
  const int real_count = 2 * n * n + 5 * n + 1;
  const int integer_count = 5 * n + 3;
  std::vector<Complex> complexes(complex_count);
  std::vector<float> reals(real_count);
  std::vector<int> integers(integer_count);
  std::vector<float> values(n);
  int status = 0;
  cheevd_("V", "L", &n, matrix.data(), &n, values.data(), complexes.data(), &complex_count,
          reals.data(), &real_count, integers.data(), &integer_count, &status, 1, 1);
  if (status != 0) throw std::runtime_error("LAPACK found no eigenvalues");
  return values;
}

void multiply_stack(const Factor& a, const Factor& b, const View<Complex>& product, Index count) {
  ensure(a.columns() == b.rows() && product.size() == count * a.rows() * b.columns(),
         "a product needs matrices that fit");
  ensure(std::max({a.rows(), a.columns(), b.columns(), count}) <= std::numeric_limits<int>::max(),
         "BLAS counts in 32 bits");
  if (product.size() == 0) return;
  if (a.columns() == 0) return zero_bytes(product.data(), product.device(), product.bytes());
  dispatch(product.device(), [&](auto backend) { multiply(backend, a, b, product, count); });
}

}  // namespace

void multiply(const Factor& a, const Factor& b, const View<Complex>& product) {
  multiply_stack(a, b, product, 1);
}

void multiply_each(const View<const Complex>& a, const View<const Complex>& stack,
                   const View<Complex>& products) {
  multiply_stack({a}, {stack.reshaped({stack.extent(1), stack.extent(2)})}, products,
                 stack.extent(0));
}

std::vector<float> diagonalize(const View<Complex>& matrix) {
  constexpr Index largest = 32000;  // LAPACK counts its 2 n^2 floats in 32 bits
  ensure(matrix.extent(0) == matrix.extent(1) && matrix.extent(0) <= largest,
         "only a square matrix of moderate size can be diagonalized");
  return dispatch(matrix.device(), [&](auto backend) { return diagonalize(backend, matrix); });
}

}  // namespace ff
