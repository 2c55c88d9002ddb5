// Solvers work on samples, maps and weights that are scaled to near 1, so that float32 holds their
// squares. These factors lead back to the user's values.
#pragma once

#include "src/mri/reconstruct.hpp"

namespace ff::mri {

class SolverUnits {
 public:
  SolverUnits() = default;

  /// The true maps are the solver's times `map_unit`.
  SolverUnits(const Plan& plan, const CoilShare& share, double map_unit)
      : weights_(plan.weighting.unit * std::pow(share.mixing().gain(), 2)),
        samples_(share.unit()),
        maps_(map_unit * plan.input->geometry.pad_gain) {}

  [[nodiscard]] double image() const { return samples_ / maps_; }
  [[nodiscard]] double residual() const { return std::sqrt(weights_) * samples_; }

  /// Of the weight of |x|^2, or else of a penalty that grows as |x|.
  [[nodiscard]] double lambda(bool of_squares) const {
    return weights_ * maps_ * (of_squares ? maps_ : samples_);
  }

  /// The solver's weight for one that the user has given.
  [[nodiscard]] double scaled(double given, bool of_squares) const {
    constexpr double overwhelming = 1e20;  // gives zeros, without overflowing float32
    return std::min(given / lambda(of_squares), overwhelming);
  }

 private:
  double weights_ = 1;
  double samples_ = 1;
  double maps_ = 1;
};

}  // namespace ff::mri
