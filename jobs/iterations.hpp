// Running an iterative method in a job, and recording its course.
#pragma once

#include "jobs/output/checkpoints.hpp"
#include "src/io/hdf5/result_file.hpp"
#include "src/solve/iteration.hpp"

namespace ff::jobs {

/// A method's history, which checkpoints keep with its state for as long as this lives.
class KeptMethod {
 public:
  /// Restores both, where the checkpoint has that section.
  KeptMethod(const Context& context, IterativeMethod& method, const std::string& section);

  /// Steps until the history has `steps`. Calls `after_step` after each, and then polls.
  void run(Index steps, const std::function<void()>& after_step);

  History history;

 private:
  const Context& context_;
  IterativeMethod& method_;
  CheckpointSection kept_;
};

/// Shows progress, and reports the residual at the end. The method's residuals are in `unit`s of
/// the data. A job that runs several tells them apart by `part`, which checkpoints record.
History run_iterations(const Context& context, IterativeMethod& method, const std::string& name,
                       Index steps, const std::string& part = "whole", double unit = 1);

/// Writes the group /history, with the residuals under the name given.
void write_history(io::ResultFile& file, const History& history,
                   const std::string& residual = "residual");

}  // namespace ff::jobs
