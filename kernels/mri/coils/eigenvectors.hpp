// From ESPIRiT's matrix at each voxel to the coil maps there. Sides are z, y, x.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/coils/calibration.hpp"

namespace ff::nufft {

/// The eigenvectors are sought among at most this many coils, which come first, strongest first.
constexpr int most_leading_coils = 16;
constexpr int most_map_sets = 4;

/// Maps are 0 where their eigenvalue is lower than this one. But where a coarse image shows signal
/// there, too faint or too fine for the subspace, the first set follows the coils' coarse images.
struct Crop {
  float eigenvalue;
  const float* power;  ///< [coarse voxel], at least 1 where there is signal
  const Cx* images;    ///< [coil, coarse voxel]
  Sides coarse;
  Sides image;  ///< which covers the same field of view
};

/// Finds the top eigenvectors of the leading, square part of matrices [voxel, coil, leading coil].
/// The other rows extend them to all coils. `conjugates` [voxel, set, coil] gets their conjugates,
/// or zeros where they are cropped. `first_voxel` is that of the first matrix in the image.
void top_eigenvectors(const View<const Complex>& matrices, const Crop& crop, Index first_voxel,
                      const View<Complex>& conjugates);

/// Divides vectors [vector, coil] by the lengths of the columns of `measures` [any, vector].
void normalize_vectors(const View<const Complex>& measures, const View<Complex>& vectors);

/// Copies values [coil, voxel, set] into maps [coil, set, voxel], from `first_voxel` on.
void place_maps(const View<const Complex>& values, Index first_voxel, const View<Complex>& maps);

namespace loops {

/// Power iteration on a voxel's Hermitian matrix G. Set m starts from the unit vector s of coil m,
/// and stays orthogonal to the sets before it. Since s^H G^k s is real for every k, this also fixes
/// the eigenvectors' free phases. Where two eigenvalues are nearly equal, the steps end with some
/// basis of the plane of both, which serves as well.
struct TopEigenvectors {
  const Cx* matrices;
  Index coils;
  int leading;
  int sets;
  Crop crop;
  Index first_voxel;
  Cx* conjugates;

  [[nodiscard]] FF_HD Cx row_times(const Cx* row, const Cx* vector) const {
    Cx sum{};
    for (int c = 0; c < leading; ++c) sum += row[c] * vector[c];
    return sum;
  }

  /// Calls visit(index, weight) for the coarse voxels that interpolate it linearly and
  /// periodically.
  template <class Visit>
  FF_HD void around(Index voxel, Visit visit) const {
    const Sides at = place_in(crop.image, voxel);
    const int places[3] = {at.slow, at.middle, at.fast};
    const int sides[3] = {crop.image.slow, crop.image.middle, crop.image.fast};
    const int cells[3] = {crop.coarse.slow, crop.coarse.middle, crop.coarse.fast};
    for (int corner = 0; corner < 8; ++corner) {
      Index index = 0;
      float weight = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const int scaled = (places[axis] - sides[axis] / 2) * cells[axis] +
                           (cells[axis] + cells[axis] / 2) * sides[axis];
        const int upper = corner >> axis & 1;
        const float fraction =
            static_cast<float>(scaled % sides[axis]) / static_cast<float>(sides[axis]);
        index = index * cells[axis] + (scaled / sides[axis] + upper) % cells[axis];
        weight *= upper == 1 ? fraction : 1 - fraction;
      }
      visit(index, weight);
    }
  }

  [[nodiscard]] FF_HD bool shows_signal(Index voxel) const {
    float power = 0;
    around(voxel, [&](Index index, float weight) { power += weight * crop.power[index]; });
    return power >= 1;
  }

  /// Moves `found` that share of the way to the coarse images' unit vector, with the same phase.
  FF_HD void follow_coarse_images(Index voxel, float share, Cx* found) const {
    const auto coarse = [&](Index coil) {
      Cx value{};
      around(voxel, [&](Index index, float weight) {
        value += weight * conj(crop.images[coil * crop.coarse.count() + index]);
      });
      return value;
    };
    float square = 0;
    for (int c = 0; c < leading; ++c) square += squared(coarse(c));
    const Cx first = coarse(0);
    if (squared(first) == 0) return;
    const Cx factor = share / std::sqrt(square) / std::sqrt(squared(first)) * conj(first);
    for (Index c = 0; c < coils; ++c) found[c] = (1 - share) * found[c] + factor * coarse(c);
  }

  /// Returns the eigenvalue. `earlier` holds the conjugates of the sets before this one.
  [[nodiscard]] FF_HD float iterate(const Cx* matrix, const Cx* earlier, int set,
                                    Cx* vector) const {
    constexpr int most_steps = 100;
    float eigenvalue = 0;
    float change = 1;
    for (int step = 0; step < most_steps && change > 1e-10F; ++step) {
      Cx next[most_leading_coils];
      for (int c = 0; c < leading; ++c) next[c] = row_times(matrix + Index{c} * leading, vector);
      for (const Cx* other = earlier; other < earlier + set * coils; other += coils) {
        const Cx along = row_times(other, next);
        for (int c = 0; c < leading; ++c) next[c] = next[c] - along * conj(other[c]);
      }
      float square = 0;
      for (int c = 0; c < leading; ++c) square += squared(next[c]);
      eigenvalue = std::sqrt(square);
      if (eigenvalue == 0) break;
      change = 0;
      for (int c = 0; c < leading; ++c) {
        const Cx value = (1 / eigenvalue) * next[c];
        change += squared(value - vector[c]);
        vector[c] = value;
      }
    }
    return eigenvalue;
  }

  FF_HD void operator()(Index voxel) const {
    const Cx* const matrix = matrices + voxel * coils * leading;
    Cx* const found = conjugates + voxel * sets * coils;
    for (Index i = 0; i < sets * coils; ++i) found[i] = {};
    // The squared Frobenius norm is the sum of the squared eigenvalues, so what is left of it
    // bounds the next one. That spares the slow iteration outside the object.
    float left = 0;
    for (int i = 0; i < leading * leading; ++i) left += squared(matrix[i]);
    const float half = crop.eigenvalue / 2;
    for (int set = 0; set < sets; ++set) {
      const bool spared = set == 0 && shows_signal(first_voxel + voxel);
      const float least = spared ? half : crop.eigenvalue;
      Cx vector[most_leading_coils] = {};
      vector[set] = {1, 0};
      const float eigenvalue = left < least * least ? 0 : iterate(matrix, found, set, vector);
      const bool kept = eigenvalue > 0 && eigenvalue >= least;
      for (Index c = 0; kept && c < coils; ++c) {
        found[set * coils + c] = conj(
            c < leading ? vector[c] : (1 / eigenvalue) * row_times(matrix + c * leading, vector));
      }
      // Gradually, since a seam in the maps would ring in the image.
      if (spared && eigenvalue < crop.eigenvalue)
        follow_coarse_images(first_voxel + voxel, kept ? 2 - eigenvalue / half : 1, found);
      if (eigenvalue == 0 || eigenvalue < crop.eigenvalue) return;
      left -= eigenvalue * eigenvalue;
    }
  }
};

struct NormalizeVector {
  const Cx* measures;
  Index rows;
  Index count;
  Index coils;
  Cx* vectors;
  FF_HD void operator()(Index i) const {
    float square = 0;
    for (Index row = 0; row < rows; ++row) square += squared(measures[row * count + i]);
    const float scale = square > 0 ? 1 / std::sqrt(square) : 0;
    for (Cx* value = vectors + i * coils; value < vectors + (i + 1) * coils; ++value)
      *value = scale * *value;
  }
};

struct PlaceMap {
  const Cx* values;
  Index voxels;
  Index sets;
  Index map_voxels;
  Cx* maps;
  FF_HD void operator()(Index i) const {
    maps[(i / sets / voxels * sets + i % sets) * map_voxels + i / sets % voxels] = values[i];
  }
};

}  // namespace loops
}  // namespace ff::nufft
