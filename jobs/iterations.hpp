// Running an iterative method in a job, and recording its course.
#pragma once

#include "jobs/job.hpp"
#include "src/io/result_file.hpp"
#include "src/solve/iteration.hpp"

namespace ff::jobs {

/// Shows progress, and reports the residual at the end. The method's residuals are in `unit`s of
/// the data.
History run_iterations(const Context& context, IterativeMethod& method, const std::string& name,
                       Index steps, double unit = 1);

/// Writes the group /history, with the residuals under the name given.
void write_history(io::ResultFile& file, const History& history,
                   const std::string& residual = "residual");

}  // namespace ff::jobs
