// The datasets of EMC's results, under Dragonfly's names where it has them.
#pragma once

#include "src/emc/comparison.hpp"
#include "src/emc/phase/phase.hpp"
#include "src/emc/reconstruct.hpp"

namespace ff::emc {

/// What is known of each frame, and the rotations that orientations index.
void write_frame_results(DatasetWriter& file, const FrameResults& results, const Summary& last,
                         const Input& input);

/// All that a result holds beside /intens, or beside /density.
void write_result(DatasetWriter& file, const Plan& plan, const Result& result);
void write_result(DatasetWriter& file, const PhasePlan& plan, const Phased& result);

/// All of it, with /aligned.
void write_result(DatasetWriter& file, const ComparePlan& plan, const Comparison& result);

}  // namespace ff::emc
