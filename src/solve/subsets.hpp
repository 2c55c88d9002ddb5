// Ordered subsets: a step goes through parts of the data, and takes each for the whole.
#pragma once

#include <cmath>

#include "src/core/state.hpp"
#include "src/solve/linear_operator.hpp"

namespace ff {

/// Some rows of an operator.
struct Subset {
  LinearOperator<float>* op;
  Range items;     ///< of this rank's data, along their first axis
  float gain = 1;  ///< all ranks' items over those in this subset
};

/// In the order of their visits. They have one domain, and cover the data once.
using Subsets = std::vector<Subset>;

inline Subsets one_subset(LinearOperator<float>& op) {
  return {{&op, {0, op.range().shape.at(0)}}};
}

/// x = A^T y, over all subsets. With several, `spare` must be an array of the domain.
void adjoint_of_all(const Subsets& subsets, const View<const float>& y, const View<float>& x,
                    const View<float>& spare);

/// Nesterov's extrapolation. Over subsets it gathers their differences and may diverge, so it is
/// turned off for good once a pass fits worse than the one before.
class Momentum {
 public:
  explicit Momentum(bool is_on) : is_on_(is_on) {}

  /// How much of the last move the next step starts ahead.
  float next_lead() {
    const double before = std::exchange(q, (1 + std::sqrt(1 + 4 * q * q)) / 2);
    return is_on_ ? static_cast<float>((before - 1) / q) : 0;
  }

  /// Returns whether this turns it off.
  bool end_pass(double misfit) {
    return misfit > std::exchange(misfit_, misfit) && std::exchange(is_on_, false);
  }

  /// Only what `end_pass` changes.
  void visit_guard(State& state) {
    Index flag = is_on_ ? 1 : 0;
    state.value("has momentum", flag);
    is_on_ = flag != 0;
    state.value("misfit", misfit_);
  }

  double q = 1;

 private:
  bool is_on_;
  double misfit_ = HUGE_VAL;
};

}  // namespace ff
