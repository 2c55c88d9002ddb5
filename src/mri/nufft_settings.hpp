// How exactly, and in what batches, the non-uniform FFT runs.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/mri/nufft.hpp"

namespace ff::mri {

struct NufftSettings {
  std::optional<double> tolerance{};
  std::optional<double> oversampling{};
  std::optional<Index> width{};
  std::optional<Index> batch{};

  void declare(Options& options);

  /// Throws InputError where the settings contradict each other.
  void check() const;

  [[nodiscard]] bool has_kernel() const { return oversampling || width; }

  [[nodiscard]] Grid grid(const Shape& image, Index samples) const;

  /// The grid on which Toeplitz computes its point-spread function.
  [[nodiscard]] Grid normal_grid(const Shape& image, Index samples) const;

  /// The tolerance, or the error of the kernel that was given instead.
  [[nodiscard]] double error_limit(const Grid& grid) const;

  [[nodiscard]] int largest_coil_batch() const {
    return static_cast<int>(batch.value_or(nufft::largest_coil_batch));
  }
};

/// Such as "grid 240 x 216, kernel width 6".
std::string describe(const Grid& grid);

}  // namespace ff::mri
