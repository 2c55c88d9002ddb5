// An intensity does not tell where a density lies, nor its hand. This finds both against a
// reference.
#pragma once

#include <functional>

#include "kernels/emc/phasing.hpp"
#include "kernels/fft/fft.hpp"

namespace ff::emc {

class DensityAligner {
 public:
  DensityAligner(Device device, DensityGrid grid);

  void transform(const View<const float>& density, const View<Complex>& spectrum);

  /// Its inverse. The result lasts until the next call.
  [[nodiscard]] View<const float> density_of(const View<const Complex>& spectrum);

  /// Shifts, and perhaps inverts, a half spectrum so that it correlates best with the reference.
  void align(const View<const Complex>& reference, const View<Complex>& spectrum);

  static Index bytes(DensityGrid grid) { return grid.frequencies() * Index{3 * sizeof(Complex)}; }

 private:
  struct Peak {
    float height;
    Point place;
  };

  [[nodiscard]] Peak peak_of_signal() const;

  DensityGrid grid_;
  Array<float> signal_;
  Array<Complex> spectrum_;
  Array<float> peaks_;
  std::unique_ptr<RealFft> fft_;
};

/// The centred density whose transform is `factor_at` in the shells up to that of `edge`, and 0
/// beyond.
std::vector<float> density_within(DensityGrid grid, double edge,
                                  const std::function<Complex(Point)>& factor_at);

/// Rolls a density by whole voxels, so that the circular centroid of max(x, 0)^2 lies at side / 2.
std::vector<float> centred(const std::vector<float>& density, DensityGrid grid);

}  // namespace ff::emc
