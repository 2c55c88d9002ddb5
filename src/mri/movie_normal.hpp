#pragma once

#include "src/mri/series_operators.hpp"

namespace ff::mri {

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

  /// The largest of the frames' largest eigenvalues. Collective.
  [[nodiscard]] double largest_of_frames() const;

  /// The device memory for each of a rank's frames, beside that of one SeriesSolver.
  static Index bytes_per_frame(const ScanInput& input, const NufftSettings& nufft, Index sets,
                               int coil_batch);

 private:
  Communicator row_;
  View<const Complex> maps_;
  Shape frame_shape_;
  std::deque<SeriesOperators> operators_;  ///< with a field map, each frame needs its own
  std::vector<std::shared_ptr<const NormalTransform>> frames_;
  double data_squared_ = 0;
};

}  // namespace ff::mri
