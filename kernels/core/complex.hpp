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

/// exp(2 pi i turns).
FF_HD inline Cx turn(double turns) {
  const double angle = 2 * M_PI * (turns - std::rint(turns));
  return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

}  // namespace ff
