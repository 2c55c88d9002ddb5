// Running an iterative method with checkpoints and progress.
#pragma once

#include "src/core/run.hpp"
#include "src/core/text.hpp"
#include "src/solve/iteration.hpp"

namespace ff {

/// Adds a method's solution so far to the result, as in Run::follower.
using Show = std::function<void()>;

/// Runs a method and records its history. Checkpoints hold both for as long as this lives.
class CheckpointedMethod {
 public:
  /// Restores the method's state and the history, if the checkpoint has that section.
  CheckpointedMethod(const Run& run, IterativeMethod& method, const std::string& section);

  /// Steps until `steps` are done in all. After each, calls `after_step`, polls the checkpointer,
  /// and gives `show` to the run's follower.
  void run_to(Index steps, const std::function<void()>& after_step, const Show& show);

  History history;

 private:
  Run run_;
  IterativeMethod& method_;
  CheckpointSection kept_;
};

/// Runs a method with checkpoints and progress, and logs the residual at the end. Its residuals are
/// multiplied by `unit`, to undo any scaling of the data. `part` names the checkpoint's section,
/// and tells apart the several solves of one job.
History run_iterations(const Run& run, IterativeMethod& method, const std::string& name,
                       Index steps, const Show& show, const std::string& part = "whole",
                       double unit = 1);

}  // namespace ff
