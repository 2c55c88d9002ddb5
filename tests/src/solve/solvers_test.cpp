#include <cmath>

#include "src/solve/cgls.hpp"
#include "src/solve/masked_operator.hpp"
#include "src/solve/sirt.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

constexpr Index rows = 23;
constexpr Index columns = 9;

using Doubles = std::vector<double>;

/// A dense matrix, applied on the host.
class Matrix final : public LinearOperator<float> {
 public:
  explicit Matrix(Device device)
      : LinearOperator({{columns}, device, Communicator::self()},
                       {{rows}, device, Communicator::self()}) {}

  [[nodiscard]] double at(Index row, Index column) const {
    return std::pow(entries_[row * columns + column] + 0.5, 3);
  }

  template <class Number>
  [[nodiscard]] std::vector<Number> times(const std::vector<Number>& x, bool transposed) const {
    std::vector<Number> y(transposed ? columns : rows);
    for (Index i = 0; i < rows * columns; ++i) {
      const Index row = i / columns;
      const Index column = i % columns;
      y[transposed ? column : row] += Number(at(row, column)) * x[transposed ? row : column];
    }
    return y;
  }

 private:
  void apply(const View<const float>& from, const View<float>& to, bool transposed) const {
    const Values values = times(download(from), transposed);
    copy(view_of(values), to);
  }

  void do_forward(const View<const float>& x, const View<float>& y) override { apply(x, y, false); }
  void do_adjoint(const View<const float>& y, const View<float>& x) override { apply(y, x, true); }

  Values entries_ = noise(rows * columns, 1);
};

class Solvers : public OnDevice {
 protected:
  /// x <- clamp(x + column_weights A' (row_weights (b - A (mask x)))), in float64.
  [[nodiscard]] Values descend(int steps, const Doubles& row_weights, const Doubles& column_weights,
                               Bounds bounds) const {
    Doubles x(start.begin(), start.end());
    for (int step = 0; step < steps; ++step) {
      Doubles masked = x;
      for (Index i = 0; i < columns; ++i) masked[i] *= solution_mask[i];
      Doubles residual = matrix.times(masked, false);
      for (Index i = 0; i < rows; ++i)
        residual[i] = row_weights[i] * data_mask[i] * (data[i] - residual[i]);
      const Doubles update = matrix.times(residual, true);
      for (Index i = 0; i < columns; ++i) {
        x[i] = std::clamp<double>(x[i] + column_weights[i] * solution_mask[i] * update[i],
                                  bounds.lower, bounds.upper);
      }
    }
    return {x.begin(), x.end()};
  }

  template <class Method, class... Settings>
  Values solve(Index steps, Bounds bounds, Settings... settings) {
    const Array<float> x = upload(start, device());
    const Array<float> b = upload(data, device());
    const Array<float> on_solution = upload(solution_mask, device());
    const Array<float> on_data = upload(data_mask, device());
    apply_mask(on_data, b);
    MaskedOperator masked(matrix, on_solution, on_data);
    Method method = [&] {
      if constexpr (std::is_same_v<Method, Sirt>) {
        return Sirt(one_subset(masked), b, x, bounds, settings...);
      } else {
        return Method(masked, b, x, bounds, settings...);
      }
    }();
    history = iterate(method, device(), steps);
    return download(x);
  }

  Matrix matrix{device()};
  Values data = noise(rows, 2);
  Values start = noise(columns, 3);
  Values solution_mask{1, 1, 0, 1, 1, 1, 1, 0, 1};
  Values data_mask = [] {
    Values mask(rows, 1);
    mask[4] = mask[17] = 0;
    return mask;
  }();
  History history;
};

TEST_P(Solvers, SirtFollowsItsFormula) {
  Doubles row_weights = matrix.times(Doubles(solution_mask.begin(), solution_mask.end()), false);
  Doubles column_weights = matrix.times(Doubles(data_mask.begin(), data_mask.end()), true);
  for (double& weight : row_weights) weight = weight > 1 ? 1 / weight : 0;
  for (double& weight : column_weights) weight = 1.5 / weight;
  ASSERT_THAT(row_weights, testing::Contains(0));
  const Bounds bounds{-0.2F, 0.1F};
  EXPECT_LT(distance(solve<Sirt>(7, bounds, SirtSettings{1.5, 1, 0}),
                     descend(7, row_weights, column_weights, bounds)),
            1e-6);
  EXPECT_EQ(history.residuals.size(), 7U);
}

TEST_P(Solvers, CglsReachesTheLeastSquaresSolution) {
  const Values expected = descend(5000, Doubles(rows, 1), Doubles(columns, 0.05), {});
  EXPECT_LT(distance(solve<Cgls>(10, {}), expected), 1e-5);
}

TEST_P(Solvers, CglsReachesTheBoundedSolutionWithoutRising) {
  const Bounds bounds{-0.1F, 0.08F};
  const Values expected = descend(5000, Doubles(rows, 1), Doubles(columns, 0.05), bounds);
  const Values clamped = solve<Cgls>(25, bounds);
  EXPECT_LT(distance(clamped, expected), 1e-5);
  EXPECT_THAT(clamped,
              testing::Each(testing::AllOf(testing::Ge(bounds.lower), testing::Le(bounds.upper))));
  EXPECT_THAT(expected,
              testing::Contains(testing::AnyOf(bounds.lower, bounds.upper)).Times(testing::Ge(3)));
  for (std::size_t i = 1; i < history.residuals.size(); ++i) {
    EXPECT_LE(history.residuals[i], history.residuals[i - 1] * (1 + 1e-6));
  }
}

TEST_P(Solvers, CglsStopsOnZeroData) {
  data.assign(rows, 0);
  start.assign(columns, 0);
  EXPECT_EQ(solve<Cgls>(5, {}), start);
  EXPECT_TRUE(history.residuals.empty());
}

FF_ON_BOTH_DEVICES(Solvers);

}  // namespace
}  // namespace ff::test
