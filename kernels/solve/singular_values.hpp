// Shrinking the singular values of many small complex matrices, by one-sided Jacobi rotations.
// These work on a matrix itself. Its square would hide, in float32, the singular values under 3e-4
// of the largest, and thresholds lie there.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff {

/// One row of every matrix. That of matrix i starts at first + i step.
struct RowPlaces {
  Index first;
  Index step;
};

struct MatrixBatch {
  Index count;
  Index rows;
  Index columns;
  const RowPlaces* places;  ///< [row], on the device, as are the values
  Cx* values;

  /// The rotations make the rows orthogonal, or the columns if those are fewer: the *vectors*.
  [[nodiscard]] FF_HD int vectors() const {
    return static_cast<int>(rows < columns ? rows : columns);
  }
  [[nodiscard]] FF_HD int length() const {
    return static_cast<int>(rows < columns ? columns : rows);
  }

  [[nodiscard]] FF_HD Cx& at(Index matrix, int vector, int i) const {
    const RowPlaces row = places[rows < columns ? vector : i];
    return values[row.first + matrix * row.step + (rows < columns ? i : vector)];
  }

  /// For one matrix. A GPU's loads of up to four floats at once must end within it.
  [[nodiscard]] FF_HD Index work_floats() const {
    return (Index{vectors()} * (2 * (length() + vectors()) + 1) + 3) / 4 * 4;
  }
};

/// The work space [matrix in progress, float]. It takes about as much as the matrices, or less.
Shape shrinkage_work(Device device, const MatrixBatch& matrices);

/// sigma <- max(0, sigma - threshold).
void shrink_singular_values(const MatrixBatch& matrices, float threshold, const View<float>& work);
void shrink_singular_values(Cuda, const MatrixBatch& matrices, float threshold,
                            const View<float>& work);

}  // namespace ff
