// Solving all series of a scan, in rounds. partition.hpp says what teams and groups are.
#pragma once

#include "src/mri/reconstruct.hpp"

namespace ff::mri {

/// Groups take different numbers of steps, so where there are several, checkpoints are saved only
/// between rounds. Collective.
SeriesHistory solve_in_rounds(const Run& run, const Plan& plan, ArraySink& images);

}  // namespace ff::mri
