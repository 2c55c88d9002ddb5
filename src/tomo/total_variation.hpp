#pragma once

#include <optional>

#include "src/solve/fista.hpp"
#include "src/solve/masked_operator.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Minimises |b - A x|^2 / 2 + lambda TV(x) by FISTA. Every rank holds the whole volume.
class TotalVariationMethod final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the domain's size and of the range's.
  static constexpr int domain_arrays = Fista::arrays + TotalVariation::arrays(3);
  static constexpr int range_arrays = 1;

  /// The penalty's weight lambda. At most one is given; with neither, it is estimated from the
  /// noise.
  struct Weight {
    std::optional<double> absolute;
    std::optional<double> relative;  ///< lambda over max |A^T b|
  };

  /// `solution` holds the start, and the data are 0 where they are masked. The operator and all
  /// views must outlive the method.
  TotalVariationMethod(MaskedOperator& op, View<const float> data, const View<float>& solution,
                       Bounds bounds, Weight weight, const Geometry& geometry);

  [[nodiscard]] double lambda() const { return lambda_; }

  double step() override { return fista_.step(); }
  [[nodiscard]] bool converged() const override { return fista_.converged(); }
  void visit(State& state) override { fista_.visit(state); }

 private:
  /// The largest magnitude in the back-projection of `residual_`.
  double peak_of_back_projection();
  double choose_lambda(Weight weight, const Geometry& geometry);
  double largest_row_sum();
  double gradient(const View<const float>& x, const View<float>& result);

  MaskedOperator& op_;
  View<const float> data_;
  Array<float> residual_;
  double lambda_;
  TotalVariation penalty_;
  Fista fista_;
};

}  // namespace ff::tomo
