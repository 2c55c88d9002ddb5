// Elementwise arithmetic for the solvers. All arrays of a call have one size and one device.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/core/array.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/sums.hpp"

namespace ff {

struct Bounds {
  float lower = -std::numeric_limits<float>::infinity();
  float upper = std::numeric_limits<float>::infinity();

  [[nodiscard]] bool any() const { return std::isfinite(lower) || std::isfinite(upper); }
  [[nodiscard]] FF_HD float clamp(float value) const {
    if (value < lower) return lower;
    return value > upper ? upper : value;
  }
};

void fill(const View<float>& x, float value);

/// y = a x + b y. With b = 0, y is not read.
void axpby(float a, const View<const float>& x, float b, const View<float>& y);

/// The same, and returns |y|^2 from the same pass.
double axpby_and_square(float a, const View<const float>& x, float b, const View<float>& y);

/// y = mask y. Does nothing where no mask is given.
void apply_mask(const View<const float>& mask, const View<float>& y);

double dot(const View<const float>& x, const View<const float>& y);

/// The vectors of conjugate gradients on M + lambda I. `product` is M direction.
struct CgVectors {
  View<float> solution;
  View<float> residual;
  View<float> direction;
  View<const float> product;
  float lambda;
};

/// With q = product + lambda direction: |solution|^2, |residual|^2, <direction, q>, <residual, q>
/// and |q|^2.
std::vector<double> cg_products(const CgVectors& vectors);

/// solution += length direction, residual -= length q, and direction = residual + kept direction.
void cg_advance(const CgVectors& vectors, float length, float kept);

/// x = scale / x where x > threshold, else 0.
void invert_above(float threshold, float scale, const View<float>& x);

/// y = weights (data - y). Returns the squared norm of data - y where the weight is not 0.
/// The second sum weighs each square.
Sums<2> weigh_residual(const View<const float>& data, const View<const float>& weights,
                       const View<float>& y);

/// x = clamp(y + gain weights step), and then y = x + lead (the change of x). y may be x, with no
/// lead.
void add_weighted(float gain, const View<const float>& weights, const View<const float>& step,
                  Bounds bounds, float lead, const View<float>& x, const View<float>& y);

/// x = sqrt(x), or with `of_attenuation` sqrt(exp(-x)).
void root_of_weights(bool of_attenuation, const View<float>& x);

void clamp(Bounds bounds, const View<float>& x);

/// Of values that are `parts` floats each, 1 or 2. NaN does not count.
float largest_magnitude(const View<const float>& x, int parts);

/// step = clamp(x + step) - x. Returns how many elements that shortened.
Index limit_step(Bounds bounds, const View<const float>& x, const View<float>& step);

/// Zeroes the elements of `direction` that lead out of a bound on which x lies.
void drop_blocked(Bounds bounds, const View<const float>& x, const View<float>& direction);

/// Replaces NaN and infinity by 0 and returns how many there were.
Index zero_non_finite(const View<float>& x);

/// x = 1 where it is not 0.
void binarize(const View<float>& x);

/// Adds normal noise. Element i draws number i of the stream.
void add_noise(float deviation, std::uint64_t seed, std::uint64_t stream, const View<float>& x);

namespace loops {

struct AddNoise {
  float deviation;
  std::uint64_t seed;
  std::uint64_t stream;
  float* x;
  FF_HD void operator()(Index i) const {
    x[i] += deviation * static_cast<float>(normal(random_words(seed, stream, i)));
  }
};

struct Fill {
  float* x;
  float value;
  FF_HD void operator()(Index i) const { x[i] = value; }
};

struct Axpby {
  float a;
  const float* x;
  float b;
  float* y;
  FF_HD void operator()(Index i) const { y[i] = b == 0 ? a * x[i] : a * x[i] + b * y[i]; }
};

struct AxpbyAndSquare {
  Axpby sum;
  FF_HD double operator()(Index i) const {
    sum(i);
    return static_cast<double>(sum.y[i]) * sum.y[i];
  }
};

struct Multiply {
  const float* x;
  float* y;
  FF_HD void operator()(Index i) const { y[i] *= x[i]; }
};

struct Dot {
  const float* x;
  const float* y;
  FF_HD double operator()(Index i) const { return static_cast<double>(x[i]) * y[i]; }
};

struct CgElements {
  float* solution;
  float* residual;
  float* direction;
  const float* product;
  float lambda;

  [[nodiscard]] FF_HD float shifted(Index i) const { return product[i] + lambda * direction[i]; }
};

struct CgProducts : CgElements {
  FF_HD Sums<5> operator()(Index i) const {
    const double x = solution[i];
    const double r = residual[i];
    const double q = shifted(i);
    return {{x * x, r * r, direction[i] * q, r * q, q * q}};
  }
};

struct CgAdvance : CgElements {
  float length;
  float kept;
  FF_HD void operator()(Index i) const {
    const float along = direction[i];
    const float left = residual[i] - length * shifted(i);
    solution[i] += length * along;
    residual[i] = left;
    direction[i] = left + kept * along;
  }
};

struct InvertAbove {
  float threshold;
  float scale;
  float* x;
  FF_HD void operator()(Index i) const { x[i] = x[i] > threshold ? scale / x[i] : 0.0F; }
};

struct WeighResidual {
  const float* data;
  const float* weights;
  float* y;
  FF_HD Sums<2> operator()(Index i) const {
    const float weight = weights[i];
    const float residual = weight == 0 ? 0.0F : data[i] - y[i];
    y[i] = weight * residual;
    const double square = static_cast<double>(residual) * residual;
    return {{square, weight * square}};
  }
};

struct AddWeighted {
  float gain;
  const float* weights;
  const float* step;
  Bounds bounds;
  float lead;
  float* x;
  float* y;
  FF_HD void operator()(Index i) const {
    const float next = bounds.clamp(y[i] + gain * weights[i] * step[i]);
    if (y != x) y[i] = next + lead * (next - x[i]);
    x[i] = next;
  }
};

struct RootOfWeight {
  bool of_attenuation;
  float* x;
  FF_HD void operator()(Index i) const {
    x[i] = of_attenuation ? std::exp(-x[i] / 2) : std::sqrt(x[i]);
  }
};

struct Clamp {
  Bounds bounds;
  float* x;
  FF_HD void operator()(Index i) const { x[i] = bounds.clamp(x[i]); }
};

/// Call i takes `count` values from i `spacing` on, `stride` apart.
struct LargestOfSome {
  const float* x;
  Index values;
  int parts;
  Index count;
  Index spacing;
  Index stride;
  float* largest;
  FF_HD void operator()(Index i) const {
    float most = 0;
    for (Index k = 0, at = i * spacing; k < count && at < values; ++k, at += stride) {
      const float magnitude = parts == 1 ? std::fabs(x[at]) : hypotf(x[2 * at], x[2 * at + 1]);
      most = magnitude > most ? magnitude : most;
    }
    largest[i] = most;
  }
};

struct LimitStep {
  Bounds bounds;
  const float* x;
  float* step;
  FF_HD double operator()(Index i) const {
    const float target = x[i] + step[i];
    const float allowed = bounds.clamp(target);
    if (allowed == target) return 0;
    step[i] = allowed - x[i];
    return 1;
  }
};

struct DropBlocked {
  Bounds bounds;
  const float* x;
  float* direction;
  FF_HD void operator()(Index i) const {
    if (direction[i] < 0 ? x[i] <= bounds.lower : x[i] >= bounds.upper) direction[i] = 0;
  }
};

struct ZeroNonFinite {
  float* x;
  FF_HD double operator()(Index i) const {
    if (std::isfinite(x[i])) return 0;
    x[i] = 0;
    return 1;
  }
};

struct Binarize {
  float* x;
  FF_HD void operator()(Index i) const { x[i] = x[i] == 0 ? 0.0F : 1.0F; }
};

}  // namespace loops
}  // namespace ff
