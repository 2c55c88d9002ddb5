// The hogel transform, which turns each hogel's rays (see rays.hpp) into its patch of the field:
//   out[y, i, x, j] = sum over v, u of Fy[i, v] Fx[j, u] in[y, v, x, u].
// (y, x) is the hogel, (v, u) the view, and (i, j) the pixel within the hogel. The matrices are
// small DFTs. Unlike an FFT they may have any frequency step, so a view can have the same angle at
// every wavelength.
//
// With u and j counted from the middle, F[j, u] = after[j] exp(i c u j) before[u] for a constant c.
// So outputs j and -j are E + i O and E - i O, where E sums cos(c u j) (in[u] + in[-u]) and O sums
// sin(c u j) (in[u] - in[-u]). That needs a quarter of the products.
#pragma once

#include "kernels/holo/rays.hpp"

namespace ff::holo {

/// The most views along an axis, and in all: a hogel must fit in any GPU's shared memory twice.
constexpr Index most_views_per_axis = 256;
constexpr Index most_views = 3600;

/// F[j, u] = gain exp(2 pi i step (u - input_origin) (j - output_origin)), for indices from 0.
struct HogelMatrix {
  int size;
  double step;
  double input_origin;
  double output_origin;
  double gain;

  [[nodiscard]] HogelMatrix adjoint() const {
    return {size, -step, output_origin, input_origin, gain};
  }
};

/// One matrix, as kernels take it.
struct HogelFactors {
  static constexpr int together = 4;

  int size;
  /// exp(i c u j) as [u, j], for the first half of each. Rows are padded to the pitch.
  const Cx* waves;
  const Cx* after;

  [[nodiscard]] FF_HD int half() const { return (size + 1) / 2; }
  [[nodiscard]] FF_HD int pitch() const { return (half() + together - 1) / together * together; }
};

struct HogelPass {
  Rays rays;
  bool in_place;     ///< the plane is read, and not the rays
  const Cx* before;  ///< of both matrices, for each view
  HogelFactors down;
  HogelFactors across;
  Cx* plane;
};

class HogelTransform {
 public:
  HogelTransform(const HogelMatrix& down, const HogelMatrix& across, Device device);

  void apply(const Rays& rays, const View<Complex>& plane) const;

  /// In place, on a plane of hogels.
  void apply(const Hogels& hogels, const View<Complex>& plane) const;

 private:
  void run(const Rays& rays, bool in_place, const View<Complex>& plane) const;

  [[nodiscard]] HogelFactors factors_of(const HogelMatrix& matrix, Device device);

  std::vector<Array<Cx>> tables_;
  const Cx* before_;
  HogelFactors down_{};
  HogelFactors across_{};
};

void run_hogel_pass(Cuda, const HogelPass& pass);

}  // namespace ff::holo
