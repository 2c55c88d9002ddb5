#pragma once

#include "src/io/hdf5/result_file.hpp"
#include "src/solve/iteration.hpp"

namespace ff::jobs {

/// Writes the group /history, with the residuals under the name given.
void write_history(io::ResultFile& file, const History& history,
                   const std::string& residual = "residual");

}  // namespace ff::jobs
