// Runs of consecutive samples, of all coils, in arrays [coil, ...].
#pragma once

#include "src/core/arrays/read_plan.hpp"
#include "src/mri/scan/scan.hpp"

namespace ff::mri {

struct SampleRun {
  Source array;
  Range samples;  ///< among a coil's values, in row-major order
};

/// Appends the runs that hold those samples of a series.
void add_runs(const Series& series, Range samples, std::vector<SampleRun>& runs);

/// Boxes that hold the runs' samples in their order.
Reads reads_of(const std::vector<SampleRun>& runs);

/// The runs end to end, as [coil, sample]. There is at least one.
Source join_runs(std::vector<SampleRun> runs);

}  // namespace ff::mri
