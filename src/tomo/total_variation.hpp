#pragma once

#include "src/solve/fista.hpp"
#include "src/tomo/methods.hpp"

namespace ff::tomo {

/// Minimises |b - A x|^2 / 2 + lambda TV(x) by FISTA.
class TotalVariationMethod final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the domain's size and of the range's.
  static constexpr int domain_arrays = Fista::arrays + TotalVariation::arrays(3);
  static constexpr int range_arrays = 1;

  /// Unless the settings give lambda, it is estimated from the noise. The operators and all views
  /// must outlive the method.
  explicit TotalVariationMethod(const SlabProblem& problem);

  [[nodiscard]] double lambda() const { return lambda_; }

  double step() override { return fista_.step(); }
  [[nodiscard]] bool converged() const override { return fista_.converged(); }
  void visit(State& state) override { fista_.visit(state); }

 private:
  /// The largest magnitude in the back-projection of `residual_`.
  double peak_of_back_projection();
  double choose_lambda(const SlabProblem& problem);
  double largest_row_sum();
  double gradient(const View<const float>& x, const View<float>& result);

  Subsets subsets_;
  std::size_t next_subset_ = 0;
  const Space& domain_;
  const Communicator& holders_;  ///< of the data
  View<const float> data_;
  Array<float> residual_;
  double lambda_;
  TotalVariation penalty_;
  Fista fista_;
};

}  // namespace ff::tomo
