// The window through which a hologram's pixels emit a ray, or are seen as one:
//   F[t, k] = cos^2(pi t / (n + 1)) exp(2 pi i r k t / n),  |t| < (n + 1) / 2,
// at t pixels from the ray, for the view that is k steps from the middle of the grid.
#pragma once

#include <cmath>
#include <complex>

namespace ff::holo {

/// Along one axis.
struct RayWindow {
  int views;
  double period;  ///< n, the width of a hogel in pixels: at least `views`
  double step;    ///< r / n, between the views' frequencies, in cycles per pixel

  /// The largest whole t in the window.
  [[nodiscard]] int reach() const {
    return static_cast<int>(std::ceil((period + 1) / 2 - 1e-9)) - 1;
  }

  [[nodiscard]] double steps(int view) const { return view - 0.5 * (views - 1); }

  [[nodiscard]] double weight(double t) const {
    return 2 * std::abs(t) < period + 1 ? std::pow(std::cos(M_PI * t / (period + 1)), 2) : 0;
  }

  /// The sum of the squared weights.
  [[nodiscard]] double energy() const {
    double sum = 0;
    for (int t = -reach(); t <= reach(); ++t) sum += weight(t) * weight(t);
    return sum;
  }

  [[nodiscard]] std::complex<double> at(double t, int view) const {
    return std::polar(weight(t), 2 * M_PI * step * steps(view) * t);
  }
};

}  // namespace ff::holo
