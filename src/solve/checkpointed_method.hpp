// Running an iterative method with checkpoints and progress.
#pragma once

#include "src/core/run.hpp"
#include "src/core/text.hpp"
#include "src/solve/iteration.hpp"

namespace ff {

/// A method's history, which checkpoints keep with its state for as long as this lives.
class CheckpointedMethod {
 public:
  /// Restores both, where the checkpoint has that section.
  CheckpointedMethod(const Run& run, IterativeMethod& method, const std::string& section);

  /// Steps until the history has `steps`. Calls `after_step` after each, and then polls.
  void run_to(Index steps, const std::function<void()>& after_step);

  History history;

 private:
  Device device_;
  Checkpointer& checkpoints_;
  IterativeMethod& method_;
  CheckpointSection kept_;
};

/// Shows progress, and reports the residual at the end. The method's residuals are in `unit`s of
/// the data. A job that runs several tells them apart by `part`, which checkpoints record.
History run_iterations(const Run& run, IterativeMethod& method, const std::string& name,
                       Index steps, const std::string& part = "whole", double unit = 1);

}  // namespace ff
