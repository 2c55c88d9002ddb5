// One series, from its samples to its image.
#pragma once

#include "src/mri/lambda.hpp"
#include "src/mri/series_operators.hpp"
#include "src/mri/solver_units.hpp"
#include "src/solve/checkpointed_method.hpp"

namespace ff::mri {

/// The series of a slice share it, so that they stay comparable.
struct SliceLambda {
  std::optional<Lambdas> suggested;  ///< once it is known
  double chosen = 0;

  void visit(State& state);
};

/// Keeps each slice's in the checkpoints. They must outlive the sections.
std::vector<CheckpointSection> keep_lambdas(Checkpointer& checkpoints,
                                            std::vector<SliceLambda>& lambdas);

/// Loads or estimates a slice's maps of the measurements' coils, and returns the unit that they
/// were divided by. Collective over the team.
double find_maps(const Run& team, const Plan& plan, Measurements& measurements, Index slice,
                 const View<Complex>& maps);

class SeriesSolver {
 public:
  /// All must outlive this.
  SeriesSolver(const Plan& plan, Measurements& measurements, Device device);

  /// The solver's device memory, without its Sampling, the share, the maps and the image.
  [[nodiscard]] static Index bytes(const Settings& settings, const ScanInput& input, Index sets,
                                   int coil_batch);

  /// Begins a slice. Its true maps are `maps` times `unit`.
  void use_maps(const View<const Complex>& maps, double unit);

  /// Finds the lambda from this series, unless it is known. Collective, as is the next.
  SeriesResult solve(const Run& run, Index series, SliceLambda& lambda, const View<Complex>& image,
                     const Show& show);

  /// For an iterative method, from the slice's strongest series. The team's groups divide their
  /// coils further. It overwrites the image.
  void find_lambda(const Run& team, Index slice, SliceLambda& lambda, const View<Complex>& image);

  /// The true image is the solver's times this.
  [[nodiscard]] double image_unit() const { return units_.image(); }

  /// Frees its operators.
  void forget_plans() { operators_.forget(); }

 private:
  [[nodiscard]] bool penalises_squares() const { return method_.method().penalty == nullptr; }

  [[nodiscard]] double choose_lambda(const NormalEquations& equations, Lambdas suggested) const;

  /// Loads and plans a series, and puts A^H w y into the image.
  SenseProblem begin(const Run& run, Measurements& measurements, Index series,
                     const View<Complex>& image);

  /// Completes the lambda, and calls `use` with the equations whose right side is in the image.
  void with_equations(const SenseProblem& problem, SliceLambda& lambda,
                      const View<const Complex>& image,
                      const std::function<void(const NormalEquations&)>& use);
  History iterate_on(const Run& run, Index series, const NormalEquations& equations,
                     const SliceLambda& lambda, const View<Complex>& image, const Show& show);

  const Plan& plan_;
  const MethodSettings& method_;
  const CoilShare& share_;
  Measurements& measurements_;
  SeriesOperators operators_;
  View<const Complex> maps_;
  SolverUnits units_;
};

}  // namespace ff::mri
