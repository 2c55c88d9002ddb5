// The hogel transform: out[y, i, x, j] = sum over v, u of Fy[i, v] Fx[j, u] in[y, v, x, u]. The
// matrices are small and, unlike an FFT, can register the colours' angles.
#pragma once

#include "kernels/holo/rays.hpp"

namespace ff::holo {

/// The most views along an axis, and in all: a hogel must fit in any GPU's shared memory twice.
constexpr Index most_views_per_axis = 256;
constexpr Index most_views = 3600;

/// A square matrix, stored as [input, output] with zeros up to a multiple of 4 outputs.
class HogelMatrix {
 public:
  static constexpr int together = 4;

  /// `entries` is [output, input].
  HogelMatrix(const std::vector<Complex>& entries, int size, Device device);

  [[nodiscard]] const Cx* data() const { return cx(View<const Complex>(entries_)); }
  [[nodiscard]] FF_HD static int pitch(int size) {
    return (size + together - 1) / together * together;
  }

 private:
  Array<Complex> entries_;
};

struct HogelMatrices {
  HogelMatrix down;
  HogelMatrix across;
};

void transform_hogels(const Rays& rays, const HogelMatrices& matrices, const View<Complex>& plane);

/// From a plane of hogels, which may be the output too.
void transform_hogels(const Hogels& hogels, const View<const Complex>& input,
                      const HogelMatrices& matrices, const View<Complex>& plane);

struct HogelPass {
  Rays rays;
  const Cx* input;  ///< read in place of the rays, if it is given
  const Cx* down;
  const Cx* across;
  Cx* plane;
};

void run_hogel_pass(Cuda, const HogelPass& pass);

}  // namespace ff::holo
