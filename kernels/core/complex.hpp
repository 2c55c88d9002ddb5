// Complex arithmetic for kernels. std::complex does not compile for the GPU, and on the CPU its
// products check for infinities, which stops loops from vectorising.
#pragma once

#include <cmath>

#include "kernels/core/array.hpp"

namespace ff {

struct alignas(8) Cx {
  float re;
  float im;
};

inline Cx* cx(const View<Complex>& values) {
  return reinterpret_cast<Cx*>(values.data());
}
inline const Cx* cx(const View<const Complex>& values) {
  return reinterpret_cast<const Cx*>(values.data());
}

FF_HD inline Cx operator+(Cx a, Cx b) {
  return {a.re + b.re, a.im + b.im};
}
FF_HD inline Cx operator-(Cx a, Cx b) {
  return {a.re - b.re, a.im - b.im};
}
FF_HD inline Cx operator*(float a, Cx b) {
  return {a * b.re, a * b.im};
}
FF_HD inline Cx operator*(Cx a, Cx b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
FF_HD inline Cx& operator+=(Cx& a, Cx b) {
  return a = a + b;
}
FF_HD inline Cx conj(Cx a) {
  return {a.re, -a.im};
}
FF_HD inline float squared(Cx a) {
  return a.re * a.re + a.im * a.im;
}

/// exp(2 pi i turns). Phases are measured in turns of 2 pi, which makes them easy to reduce.
FF_HD inline Cx turn(double turns) {
  const double angle = 2 * M_PI * (turns - std::rint(turns));
  return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

/// The same to 5e-7, for inner loops: by the GPU's special function units, and on the CPU by
/// polynomials for half the angle, which vectorise.
FF_HD inline Cx quick_turn(float turns) {
  const float half = static_cast<float>(M_PI) * (turns - rintf(turns));
#ifdef __CUDA_ARCH__
  return {__cosf(2 * half), __sinf(2 * half)};
#else
  const float square = half * half;
  float sine = 1;
  float cosine = 1;
  for (int power = 12; power > 0; power -= 2) {
    sine = 1 - sine * square * (1.0F / static_cast<float>(power * (power + 1)));
    cosine = 1 - cosine * square * (1.0F / static_cast<float>(power * (power - 1)));
  }
  sine *= half;
  return {cosine * cosine - sine * sine, 2 * sine * cosine};
#endif
}

}  // namespace ff
