#include "kernels/tomo/prepare/projection_matching.hpp"

#include <cmath>
#include <numbers>

#include "kernels/core/rows.hpp"

namespace ff::tomo {

Taps Taps::shifting(double shift) {
  const double whole = std::floor(shift);
  if (shift == whole) return {static_cast<int>(whole), 1, {1}};
  constexpr int radius = most / 2;
  const auto sinc = [](double x) {
    return std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  Taps taps{static_cast<int>(whole) - radius + 1, most, {}};
  float total = 0;
  for (int k = 0; k < most; ++k) {
    const double distance = taps.first + k - shift;
    total += taps.weights[k] = static_cast<float>(sinc(distance) * sinc(distance / radius));
  }
  for (float& weight : taps.weights) weight /= total;
  return taps;
}

Taps Taps::smoothing(bool slope) {
  constexpr float near = 0.2054F;
  constexpr float far = 0.0096F;
  constexpr float own = 1 - 2 * (near + far);
  if (slope)
    return {-3, 7, {-far / 2, -near / 2, (far - own) / 2, 0, (own - far) / 2, near / 2, far / 2}};
  return {-2, 5, {far, near, own, near, far}};
}

void filter_frames(const View<const Taps>& taps, Along axis, const View<const float>& frames,
                   const View<float>& result) {
  ensure(frames.shape() == result.shape() && (taps.size() == 1 || taps.size() == frames.extent(0)),
         "filtered frames keep their shape, and have taps for each view or for all");
  for_each_row(frames.device(), frames.extent(0) * frames.extent(1),
               loops::FilterLine{taps.data(), taps.size() == 1 ? 0 : 1, axis == Along::columns,
                                 static_cast<int>(frames.extent(1)),
                                 static_cast<int>(frames.extent(2)), frames.data(), result.data()});
}

void fill_rows(const View<const Range>& valid, const View<const float>& model,
               const View<float>& frames) {
  for_each_row(frames.device(), frames.extent(0) * frames.extent(1),
               loops::FillLine{valid.data(), frames.extent(1), frames.extent(2), model.data(),
                               frames.data()});
}

std::vector<SlopeMoments> slope_moments(const View<const float>& model,
                                        const View<const float>& residual,
                                        const View<const Range>& valid,
                                        const View<const float>& row_weights,
                                        const View<const float>& column_weights) {
  const Array<SlopeMoments> moments({model.extent(0)}, model.device());
  for_each_row(model.device(), moments.size(),
               loops::SumSlopes{model.data(), residual.data(), valid.data(), row_weights.data(),
                                column_weights.data(), static_cast<int>(model.extent(1)),
                                static_cast<int>(model.extent(2)), moments.data()});
  return download(moments);
}

}  // namespace ff::tomo
