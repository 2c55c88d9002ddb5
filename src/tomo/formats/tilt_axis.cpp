#include "src/tomo/formats/tilt_axis.hpp"

#include <cmath>

#include "src/core/quantile.hpp"

namespace ff::tomo {
namespace {

struct Profiles {
  std::vector<double> down;
  std::vector<double> across;
};

/// Of the middle square, so that both have the same noise. They are binned to at most 128 values.
Profiles profiles_of(const ArraySource& frames, Index view) {
  const Shape& shape = frames.shape();
  const Index shorter = std::min(shape[1], shape[2]);
  const Index bin = ceil_div(shorter, 128);
  const Index side = shorter / bin * bin;
  const auto middle = [&](Index length) { return Range{0, side}.shifted((length - side) / 2); };
  const std::vector<float> values =
      read_values<float>(frames, {Range{0, 1}.shifted(view), middle(shape[1]), middle(shape[2])});
  Profiles sums{std::vector<double>(side / bin), std::vector<double>(side / bin)};
  for (Index row = 0; row < side; ++row) {
    for (Index column = 0; column < side; ++column) {
      const float value = values[row * side + column];
      if (!std::isfinite(value)) continue;
      sums.down[row / bin] += value;
      sums.across[column / bin] += value;
    }
  }
  return sums;
}

/// The variance of the difference, at the best shift of up to a third of the length.
double mismatch(const std::vector<double>& a, const std::vector<double>& b) {
  const Index length = std::ssize(a);
  double least = HUGE_VAL;
  for (Index shift = -length / 3; shift <= length / 3; ++shift) {
    const Range both{std::max<Index>(shift, 0), length + std::min<Index>(shift, 0)};
    const auto count = static_cast<double>(both.size());
    double mean = 0;
    for (Index i = both.begin; i < both.end; ++i) mean += (a[i] - b[i - shift]) / count;
    double squares = 0;
    for (Index i = both.begin; i < both.end; ++i)
      squares += std::pow(a[i] - b[i - shift] - mean, 2);
    least = std::min(least, squares / count);
  }
  return least;
}

}  // namespace

TiltAxis find_tilt_axis(const ArraySource& frames) {
  constexpr Index pairs = 4;
  constexpr double clearly = 1.5;
  const Shape& shape = frames.shape();
  if (shape[0] < 2 * pairs || std::min(shape[1], shape[2]) < 16) return TiltAxis::unknown;
  std::vector<double> down;
  std::vector<double> across;
  for (Index pair = 0; pair < pairs; ++pair) {
    const Index view = (2 * pair + 1) * shape[0] / (4 * pairs);
    const Profiles first = profiles_of(frames, view);
    const Profiles second = profiles_of(frames, view + shape[0] / 2);
    down.push_back(mismatch(first.down, second.down));
    across.push_back(mismatch(first.across, second.across));
  }
  const double if_vertical = quantile(down, 0.5);
  const double if_horizontal = quantile(across, 0.5);
  if (clearly * if_vertical < if_horizontal) return TiltAxis::vertical;
  return clearly * if_horizontal < if_vertical ? TiltAxis::horizontal : TiltAxis::unknown;
}

}  // namespace ff::tomo
