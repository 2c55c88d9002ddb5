#include "kernels/core/rounded_matrix.hpp"

#include <cmath>
#include <limits>

extern "C" void sgemm_(const char*, const char*, const int*, const int*, const int*, const float*,
                       const float*, const int*, const float*, const int*, const float*, float*,
                       const int*, std::size_t, std::size_t);

namespace ff {
namespace {

void multiply(Cpu, const RealProduct& p) {
  sgemm_(p.transpose_a ? "T" : "N", p.transpose_b ? "T" : "N", &p.m, &p.n, &p.k, &p.alpha,
         static_cast<const float*>(p.a), &p.a_stride, static_cast<const float*>(p.b), &p.b_stride,
         &p.beta, p.c, &p.m, 1, 1);
}

/// result = a b^T + beta result, or with `by_columns` a^T b. BLAS sees every matrix transposed.
void multiply_parts(const RoundedMatrix& a, const RoundedMatrix& b, bool by_columns, float beta,
                    const View<float>& result) {
  const auto inner = [&](const RoundedMatrix& of) { return by_columns ? of.rows : of.columns; };
  const auto outer = [&](const RoundedMatrix& of) { return by_columns ? of.columns : of.rows; };
  const bool halves = a.rounding != Rounding::none;
  ensure(inner(a) == inner(b) && inner(a) > 0 && result.size() == outer(a) * outer(b) &&
             halves == (b.rounding != Rounding::none),
         "a product needs matrices that fit");
  ensure(std::max({a.rows, a.stride, b.rows, b.stride}) <= std::numeric_limits<int>::max(),
         "BLAS counts in 32 bits");
  if (result.size() == 0) return;

  const auto add = [&](const void* of_a, const void* of_b) {
    const RealProduct product{halves,
                              !by_columns,
                              by_columns,
                              static_cast<int>(outer(b)),
                              static_cast<int>(outer(a)),
                              static_cast<int>(inner(a)),
                              a.unscale * b.unscale,
                              of_b,
                              static_cast<int>(b.stride),
                              of_a,
                              static_cast<int>(a.stride),
                              std::exchange(beta, 1),
                              result.data()};
    dispatch(result.device(), [&](auto backend) { multiply(backend, product); });
  };
  const auto low_parts = [](const RoundedMatrix& of) {
    return reinterpret_cast<const std::uint16_t*>(of.data) + of.rows * of.stride;
  };
  // The product of two low parts is below float32's rounding.
  if (a.rounding == Rounding::split) add(low_parts(a), b.data);
  if (b.rounding == Rounding::split) add(a.data, low_parts(b));
  add(a.data, b.data);
}

}  // namespace

bool multiplies_halves(Device device) {
  return device == Device::cuda;
}

RoundedMatrix::RoundedMatrix(const View<float>& memory, Index row_count, Index column_count,
                             Rounding form, double bound)
    : data(memory.reshaped({row_count, column_count}).data()),
      device(memory.device()),
      rounding(form),
      rows(row_count),
      columns(column_count),
      stride(column_count) {
  if (rounding == Rounding::none) return;
  ensure(multiplies_halves(device), "only a GPU multiplies halves");
  int exponent = 0;
  std::frexp(bound, &exponent);
  // The scale brings the bound to just under 2^15. It is clamped so that the product of two scales
  // stays within float32's range.
  const int shift = std::clamp(15 - exponent, -62, 62);
  scale = std::ldexp(1.0F, shift);
  unscale = std::ldexp(1.0F, -shift);
}

void RoundedMatrix::clear() const {
  zero_bytes(data, device, rows * stride * (rounding == Rounding::half ? 2 : 4));
}

RoundedMatrix RoundedMatrix::leading(Index column_count) const {
  RoundedMatrix part = *this;
  part.columns = column_count;
  return part;
}

RoundedMatrix RoundedMatrix::coarse() const {
  RoundedMatrix part = *this;
  if (rounding == Rounding::split) part.rounding = Rounding::half;
  return part;
}

void multiply_rows(const RoundedMatrix& a, const RoundedMatrix& b, const View<float>& product) {
  multiply_parts(a, b, false, 0, product);
}

void multiply_columns(const RoundedMatrix& a, const RoundedMatrix& b, bool adds,
                      const View<float>& product) {
  multiply_parts(a, b, true, adds ? 1 : 0, product);
}

}  // namespace ff
