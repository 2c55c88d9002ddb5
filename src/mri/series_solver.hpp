// One series, from its samples to its image.
#pragma once

#include "src/mri/lambda.hpp"
#include "src/mri/reconstruct.hpp"
#include "src/solve/checkpointed_method.hpp"

namespace ff::mri {

class SeriesSolver {
 public:
  /// All must outlive this.
  SeriesSolver(const Plan& plan, const CoilShare& share, Measurements& measurements, Device device);

  /// The solver's device memory, without its Sampling, the share, the maps and the image.
  [[nodiscard]] static Index bytes(const Settings& settings, const ScanInput& input, Index sets,
                                   int coil_batch);

  /// Begins a slice. Its true maps are `maps` times `unit`.
  void use_maps(const View<const Complex>& maps, double unit);

  /// The series of a slice take their lambda from the one that is solved first, so that they stay
  /// comparable. Collective.
  SeriesResult solve(const Run& run, Index series, const View<Complex>& image, const Show& show);

  /// The true image is the solver's times this.
  [[nodiscard]] double image_unit() const { return share_.unit() / map_unit_; }

  /// Saves or restores the slice's lambdas, if they are known yet.
  void visit(State& state);

  /// Frees its operators.
  void forget_plans();

 private:
  [[nodiscard]] bool penalises_squares() const { return method_.method().penalty == nullptr; }

  /// lambda as the user sees it, over lambda for the scaled samples and maps.
  [[nodiscard]] double lambda_unit() const;
  [[nodiscard]] double choose_lambda(const NormalEquations& equations) const;
  History solve_equations(const Run& run, Index series, const SenseProblem& problem,
                          const View<Complex>& image, const Show& show);
  History iterate_on(const Run& run, Index series, const NormalEquations& equations,
                     const View<Complex>& image, const Show& show) const;

  const Plan& plan_;
  const MethodSettings& method_;
  const CoilShare& share_;
  Measurements& measurements_;
  Sampling sampling_;
  std::unique_ptr<Transform> transform_;
  std::unique_ptr<NormalTransform> normal_;
  View<const Complex> maps_;
  double map_unit_ = 1;
  std::optional<Lambdas> suggested_;
  double lambda_ = 0;
};

}  // namespace ff::mri
