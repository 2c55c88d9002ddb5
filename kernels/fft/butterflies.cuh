// Butterflies: small discrete Fourier transforms in one thread's registers. The forward transform
// has the sign -1 in its exponent.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff {

using Radices = std::integer_sequence<int, 2, 3, 4, 5, 6, 8, 9, 10, 12, 15, 16>;

/// The fewest radices whose product is the length, and of those the set with the least sum.
template <int... Radix>
std::vector<int> factorize(std::integer_sequence<int, Radix...> radices, int length) {
  std::vector<int> best;
  const auto rank = [](const std::vector<int>& factors) {
    return std::pair(factors.size(), std::accumulate(factors.begin(), factors.end(), 0));
  };
  for (const int radix : {Radix...}) {
    if (length % radix != 0) continue;
    std::vector<int> factors = factorize(radices, length / radix);
    factors.push_back(radix);
    if (best.empty() || rank(factors) <= rank(best)) best = factors;
  }
  return best;
}

/// exp(-2 pi i k / Radix), by Taylor series, since cos and sin are not constexpr.
template <int Radix>
struct Roots {
  Cx at[Radix];

  FF_HD constexpr Roots() : at{} {
    for (int k = 0; k < Radix; ++k) {
      double parts[4] = {};  // the terms with i^0 to i^3
      double term = 1;
      for (int power = 0; power < 40; ++power) {
        parts[power % 4] += term;
        term *= -2 * M_PI * k / Radix / (power + 1);
      }
      at[k] = {static_cast<float>(parts[0] - parts[2]), static_cast<float>(parts[1] - parts[3])};
    }
  }
};

__device__ inline Cx times_minus_i(Cx value) {
  return {value.im, -value.re};
}

/// value exp(-2 pi i k / Radix). The branches vanish, since k is a constant once loops are
/// unrolled.
template <int Radix>
__device__ Cx times_root(Cx value, int k) {
  constexpr Roots<Radix> roots;
  if (k == 0) return value;
  if (4 * k == Radix) return times_minus_i(value);
  if (2 * k == Radix) return {-value.re, -value.im};
  return value * roots.at[k];
}

/// A DFT of any odd length, as a direct sum. Outputs k and Radix - k share their products.
template <int Radix>
__device__ __forceinline__ void odd_butterfly(Cx (&v)[Radix]) {
  constexpr Roots<Radix> roots;
  constexpr int half = Radix / 2;
  const Cx first = v[0];
  Cx sums[half];
  Cx differences[half];
#pragma unroll
  for (int i = 0; i < half; ++i) {
    sums[i] = v[i + 1] + v[Radix - 1 - i];
    differences[i] = times_minus_i(v[Radix - 1 - i] - v[i + 1]);
    v[0] += sums[i];
  }
#pragma unroll
  for (int k = 1; k <= half; ++k) {
    Cx even = first + roots.at[k].re * sums[0];
    Cx odd = roots.at[k].im * differences[0];
#pragma unroll
    for (int i = 1; i < half; ++i) {
      even += roots.at[k * (i + 1) % Radix].re * sums[i];
      odd += roots.at[k * (i + 1) % Radix].im * differences[i];
    }
    v[k] = even + odd;
    v[Radix - k] = even - odd;
  }
}

template <int Radix>
__device__ __forceinline__ void butterfly(Cx (&v)[Radix]) {
  constexpr int a_count = Radix % 2 == 0 ? 2 : (Radix % 3 == 0 ? 3 : 5);
  constexpr int b_count = Radix / a_count;
  if constexpr (Radix == 2) {
    const Cx sum = v[0] + v[1];
    v[1] = v[0] - v[1];
    v[0] = sum;
  } else if constexpr (Radix == 3) {
    const Cx sum = v[1] + v[2];
    const Cx even = v[0] - 0.5F * sum;
    const Cx odd = times_minus_i(v[1] - v[2]);
    constexpr float sin_120 = 0.8660254037844386F;
    v[0] += sum;
    v[1] = even + sin_120 * odd;
    v[2] = even - sin_120 * odd;
  } else if constexpr (Radix == 5 || Radix % a_count != 0) {
    odd_butterfly(v);
  } else {  // Cooley-Tukey, with inputs at a * b_count + b and outputs at a + a_count * b
    Cx rows[a_count][b_count];
#pragma unroll
    for (int b = 0; b < b_count; ++b) {
      Cx column[a_count];
#pragma unroll
      for (int a = 0; a < a_count; ++a) column[a] = v[a * b_count + b];
      butterfly(column);
#pragma unroll
      for (int a = 0; a < a_count; ++a) rows[a][b] = times_root<Radix>(column[a], a * b);
    }
#pragma unroll
    for (int a = 0; a < a_count; ++a) {
      butterfly(rows[a]);
#pragma unroll
      for (int b = 0; b < b_count; ++b) v[a + a_count * b] = rows[a][b];
    }
  }
}

/// The DFT with the sign +1: the forward one, with real and imaginary parts swapped before and
/// after. In registers the swaps cost nothing.
template <int Radix>
__device__ __forceinline__ void inverse_butterfly(Cx (&v)[Radix]) {
#pragma unroll
  for (Cx& value : v) value = {value.im, value.re};
  butterfly(v);
#pragma unroll
  for (Cx& value : v) value = {value.im, value.re};
}

}  // namespace ff
