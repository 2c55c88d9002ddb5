// The operators of one series after another. They are planned anew only where the trajectory or the
// weights change.
#pragma once

#include "src/mri/reconstruct.hpp"
#include "src/mri/sense_problem.hpp"

namespace ff::mri {

class SeriesOperators {
 public:
  /// For a rank that has at most that many coils. The plan must outlive this.
  SeriesOperators(const Plan& plan, Index coils, Device device);

  /// Loads and plans a series, for the measurements' coils and their maps. The problem is valid
  /// until the next call. Collective.
  SenseProblem select(const Run& run, Measurements& measurements, const View<const Complex>& maps,
                      Index series);

  /// A^H w A of that series. It is valid as long as the problem is. Collective.
  std::shared_ptr<const NormalTransform> normal(const Communicator& ranks);

  /// The device memory of both, without the Sampling.
  static Index bytes(const Settings& settings, const ScanInput& input, Index sets, int coil_batch);

  /// Frees the operators.
  void forget();

 private:
  const Plan& plan_;
  int coil_batch_;
  Sampling sampling_;
  std::unique_ptr<Transform> transform_;
  std::shared_ptr<const NormalTransform> normal_;
};

}  // namespace ff::mri
