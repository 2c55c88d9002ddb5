// What all iterative methods have in common, and the one loop that runs them.
#pragma once

#include <functional>
#include <vector>

#include "src/core/arrays/dataset_writer.hpp"
#include "src/core/state.hpp"

namespace ff {

/// Holds its whole state, and advances it by steps. Every rank gets the same answers from it.
class IterativeMethod {
 public:
  virtual ~IterativeMethod() = default;

  /// Returns the norm of the data's residual before the step.
  virtual double step() = 0;

  /// Whether no step can improve the solution.
  [[nodiscard]] virtual bool converged() const { return false; }

  /// Saves or restores all that steps change, the solution included.
  virtual void visit(State& state) = 0;

  /// Called after the state is restored. If that was saved for other equations, the method starts
  /// anew from the restored solution, and returns true.
  virtual bool restart_if_stale() { return false; }
};

struct History {
  std::vector<double> residuals;  ///< before each step
  std::vector<double> seconds;    ///< from the start of the loop to the end of each step

  void visit(State& state) {
    state.list("residuals", residuals);
    state.list("seconds", seconds);
  }
};

/// Writes the group /history, with the residuals under the name given.
void write_history(DatasetWriter& file, const History& history,
                   const std::string& residual = "residual");

/// Steps until the history has `steps`, the method converges, or `ends`, which follows each step,
/// returns true.
void iterate(IterativeMethod& method, Device device, Index steps, History& history,
             const std::function<bool()>& ends);

/// As above, with a new history and no callback.
History iterate(IterativeMethod& method, Device device, Index steps);

}  // namespace ff
