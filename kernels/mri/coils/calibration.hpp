// The loops of ESPIRiT (Uecker et al., Magn. Reson. Med. 71, 2014). Its Sides are z, y, x.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

/// The patches of k-space that make the calibration matrix. Each has the sides `size`. Along each
/// axis they start at the first `starts` points of the calibration region, and wrap around its end.
struct Patches {
  Sides region;
  Sides size;
  Sides starts;

  /// How many lags there are along each axis. A lag is the offset between two points of a patch.
  [[nodiscard]] FF_HD Sides lags() const {
    return {2 * size.slow - 1, 2 * size.middle - 1, 2 * size.fast - 1};
  }
};

/// taken[i] = samples[numbers[i]].
void take_samples(const View<const Complex>& samples, const View<const Index>& numbers,
                  const View<Complex>& taken);

/// Builds the calibration matrix [coil and point of a patch, patch] from k-space [coil, region].
void gather_patches(const Patches& patches, const View<const Complex>& k_space,
                    const View<Complex>& matrix);

/// The Fourier coefficients of ESPIRiT's matrix G at each voxel. `projector`
/// [coil and point, coil and point] projects onto the calibration matrix's signal subspace. `terms`
/// [lag, coil, coil] is its sum over the pairs of points that lie that lag apart, divided by the
/// points in a patch.
void sum_lags(const Patches& patches, const View<const Complex>& projector,
              const View<Complex>& terms);

/// How a voxel's eigenvector v becomes its maps, which are outputs v / |metric v|.
struct EigenvectorSearch {
  View<const Complex> start;    ///< [coil]; the first iterate. v's phase makes start^H v real.
  View<const Complex> metric;   ///< [any, coil]
  View<const Complex> outputs;  ///< [output, coil]
  float crop;                   ///< a map is 0 where its eigenvalue is lower
};

/// Finds the top eigenvector of each of the matrices [voxel, coil, coil], and stores it in maps
/// [output, voxel] from `first_voxel` on. `work` is [voxel, 2, coil].
void top_eigenvectors(const View<const Complex>& matrices, const EigenvectorSearch& search,
                      const View<Complex>& work, Index first_voxel, const View<Complex>& maps);

namespace loops {

FF_HD inline Sides place_in(Sides sides, Index number) {
  return {static_cast<int>(number / sides.fast / sides.middle % sides.slow),
          static_cast<int>(number / sides.fast % sides.middle),
          static_cast<int>(number % sides.fast)};
}

struct TakeSample {
  const Cx* samples;
  const Index* numbers;
  Cx* taken;
  FF_HD void operator()(Index i) const { taken[i] = samples[numbers[i]]; }
};

struct GatherPatch {
  Patches patches;
  const Cx* k_space;
  Cx* matrix;
  FF_HD void operator()(Index i) const {
    const Index row = i / patches.starts.count();
    const Sides start = place_in(patches.starts, i);
    const Sides place = place_in(patches.size, row);
    const Sides region = patches.region;
    Index at = row / patches.size.count() * region.slow + (start.slow + place.slow) % region.slow;
    at = at * region.middle + (start.middle + place.middle) % region.middle;
    matrix[i] = k_space[at * region.fast + (start.fast + place.fast) % region.fast];
  }
};

struct SumLag {
  Patches patches;
  Index coils;
  const Cx* projector;
  Cx* terms;
  FF_HD void operator()(Index i) const {
    const Sides size = patches.size;
    const Sides lag = place_in(patches.lags(), i / coils / coils);
    const Index places = size.count();
    Cx sum{};
    for (Index p = 0; p < places; ++p) {
      const Sides place = place_in(size, p);
      const int z = place.slow - (lag.slow - size.slow + 1);
      const int y = place.middle - (lag.middle - size.middle + 1);
      const int x = place.fast - (lag.fast - size.fast + 1);
      if (z < 0 || y < 0 || x < 0 || z >= size.slow || y >= size.middle || x >= size.fast) continue;
      const Index row = i / coils % coils * places + p;
      const Index column = ((i % coils * size.slow + z) * size.middle + y) * size.fast + x;
      sum += projector[row * coils * places + column];
    }
    terms[i] = (1.0F / static_cast<float>(places)) * sum;
  }
};

/// Power iteration on one voxel's Hermitian matrix G, from the start s. Since s^H G^k s is real for
/// every k, this also fixes the eigenvector's free phase.
struct TopEigenvector {
  const Cx* matrices;
  Index coils;
  const Cx* start;
  const Cx* metric;
  Index metric_rows;
  const Cx* outputs;
  Index output_rows;
  float crop;
  Cx* work;
  Cx* maps;
  Index map_voxels;

  [[nodiscard]] FF_HD Cx row_times(const Cx* matrix, Index row, const Cx* vector) const {
    Cx sum{};
    for (Index c = 0; c < coils; ++c) sum += matrix[row * coils + c] * vector[c];
    return sum;
  }

  /// Returns the eigenvalue.
  [[nodiscard]] FF_HD float iterate(const Cx* matrix, Cx* vector, Cx* next) const {
    constexpr int most_steps = 100;
    float eigenvalue = 0;
    float change = 1;
    for (int step = 0; step < most_steps && change > 1e-10F; ++step) {
      float square = 0;
      for (Index c = 0; c < coils; ++c) square += squared(next[c] = row_times(matrix, c, vector));
      eigenvalue = std::sqrt(square);
      if (eigenvalue == 0) break;
      change = 0;
      for (Index c = 0; c < coils; ++c) {
        const Cx value = (1 / eigenvalue) * next[c];
        change += squared(value - vector[c]);
        vector[c] = value;
      }
    }
    return eigenvalue;
  }

  FF_HD void operator()(Index voxel) const {
    const Cx* const matrix = matrices + voxel * coils * coils;
    Cx* const vector = work + voxel * 2 * coils;
    for (Index c = 0; c < coils; ++c) vector[c] = start[c];
    // The squared Frobenius norm bounds the squared eigenvalue, which spares the slow iteration
    // outside the object.
    float bound = 0;
    for (Index i = 0; i < coils * coils; ++i) bound += squared(matrix[i]);
    const float eigenvalue = bound < crop * crop ? 0 : iterate(matrix, vector, vector + coils);
    float square = 0;
    for (Index row = 0; row < metric_rows; ++row) square += squared(row_times(metric, row, vector));
    const float scale = eigenvalue > 0 && eigenvalue >= crop ? 1 / std::sqrt(square) : 0;
    for (Index row = 0; row < output_rows; ++row) {
      maps[row * map_voxels + voxel] = scale * row_times(outputs, row, vector);
    }
  }
};

}  // namespace loops
}  // namespace ff::nufft
