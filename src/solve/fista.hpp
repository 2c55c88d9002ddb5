#pragma once

#include "src/solve/iteration.hpp"
#include "src/solve/normal_equations.hpp"
#include "src/solve/penalties.hpp"
#include "src/solve/subsets.hpp"

namespace ff {

/// Minimises |A x - y|^2 / 2 + lambda R(x) (Beck and Teboulle, SIAM J. Imaging Sci. 2, 2009).
class Fista final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the solution's size.
  static constexpr int arrays = 2;

  /// Overwrites its second argument with A^H (A x - y), and returns |A x - y|^2.
  using Gradient = std::function<double(const View<const float>&, const View<float>&)>;

  /// A step is a pass over subsets of the data with these gains. The Gradient then goes through
  /// them in turn, and multiplies each one's gradient, but not its squares, by its gain.
  struct Passes {
    std::vector<double> gains;
    bool momentum;
  };

  /// No eigenvalue of A^H A is above `lipschitz`. `solution` holds the start. The penalty and all
  /// views must outlive the method.
  Fista(Space space, Gradient gradient, double lipschitz, Penalty& penalty, double lambda,
        View<float> solution, Passes passes = {{1}, true});
  Fista(const NormalEquations& equations, Penalty& penalty, double lambda, View<float> solution);

  /// Adds ridge |x|^2 / 2. `largest` is as largest_eigenvalue estimates it.
  Fista(const NormalEquations& equations, double largest, double ridge, Penalty& penalty,
        double lambda, View<float> solution);

  /// Returns the residual at the extrapolated point from which the step starts, not at the
  /// solution.
  double step() override;
  [[nodiscard]] bool converged() const override { return lipschitz_ == 0; }
  void visit(State& state) override;

 private:
  Space space_;
  Gradient gradient_;
  Penalty& penalty_;
  double lambda_;
  View<float> solution_;
  double lipschitz_;
  Array<float> extrapolated_;
  Array<float> next_;
  std::vector<double> gains_;
  Momentum momentum_;
};

}  // namespace ff
