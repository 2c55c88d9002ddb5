#pragma once

#include <deque>

#include "src/mri/series_operators.hpp"
#include "src/mri/toeplitz.hpp"
#include "src/solve/normal_equations.hpp"

namespace ff::mri {

/// The ranks that have the same coils as this one, and so divide a movie's frames. Collective.
Communicator same_coils(const Run& run, const Plan& plan);

/// The complex images [frame, set, z, y, x] that those `holders` divide.
Space space_of_movie(const Plan& plan, Index frames, Device device, const Communicator& holders);

/// A^H w A of all frames of a movie, each with its own samples. The rows of a grid of ranks divide
/// the frames, and the ranks of a row the coils.
class MovieNormal final : public NormalOperator {
 public:
  /// For images [frame, set, z, y, x]. It plans this rank's `frames`, and puts A^H w y into the
  /// right side. `row` is the run of those that have them. The maps must outlive this. Collective.
  MovieNormal(const Run& row, const Plan& plan, Measurements& measurements,
              const View<const Complex>& maps, const Space& images, std::span<const Index> frames,
              const View<Complex>& right_side);

  void apply(const View<const float>& x, const View<float>& y) override;

  /// The sum of w |y|^2 over all frames.
  [[nodiscard]] double data_squared() const { return data_squared_; }

  /// The largest of the frames' largest eigenvalues.
  [[nodiscard]] double largest_of_frames() const { return largest_; }

  /// The device memory for that many frames, beside that of one SeriesSolver.
  static Index bytes(Device device, const ScanInput& input, const NufftSettings& nufft, Index sets,
                     Index frames, int coil_batch);

 private:
  Communicator row_;
  View<const Complex> maps_;
  Shape frame_shape_;
  std::optional<Toeplitz> together_;
  std::deque<SeriesOperators> apart_;  ///< in its place, with a field map
  double largest_ = 0;
  double data_squared_ = 0;
};

}  // namespace ff::mri
