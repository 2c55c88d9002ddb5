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
/// turned off for good once a pass fits worse than the one before. With few data in a subset that
/// would be too late, so it also is where the subsets' misfit has doubled from its least.
class Momentum {
 public:
  explicit Momentum(bool is_on) : is_on_(is_on) {}

  /// How much of the last move the next step starts ahead.
  float next_lead() {
    const double before = std::exchange(q, (1 + std::sqrt(1 + 4 * q * q)) / 2);
    return is_on_ ? static_cast<float>((before - 1) / q) : 0;
  }

  /// Both return whether this turns it off. A subset's misfit is multiplied by its gain.
  bool after_subset(double misfit) {
    constexpr double memory = 0.75;  // smooths over the differences between subsets
    level_ = least_ == HUGE_VAL ? misfit : memory * level_ + (1 - memory) * misfit;
    least_ = std::min(least_, level_);
    return level_ > 2 * least_ && turn_off();
  }

  bool after_pass(double misfit) { return misfit > std::exchange(misfit_, misfit) && turn_off(); }

  /// Only what those change.
  void visit_guard(State& state) {
    Index flag = is_on_ ? 1 : 0;
    state.value("has momentum", flag);
    is_on_ = flag != 0;
    state.value("misfit", misfit_);
    state.value("subsets' misfit", level_);
    state.value("least misfit", least_);
  }

  double q = 1;

 private:
  bool turn_off();

  bool is_on_;
  double level_ = 0;
  double least_ = HUGE_VAL;
  double misfit_ = HUGE_VAL;
};

}  // namespace ff
