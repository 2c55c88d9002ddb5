// The datasets of a reconstruction, under Dragonfly's names.
#pragma once

#include "jobs/output/side_files.hpp"
#include "src/emc/reconstruct.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::jobs {

/// /intens and /inter_weight as Dragonfly's viewer expects them: in float64, and 2-D classes
/// without z.
void write_viewer_model(io::ResultFile& file, const emc::Emc& emc, const emc::Input& input);

/// What is known of each frame, and the rotations that orientations index.
void write_frame_results(io::ResultFile& file, const emc::FrameResults& results,
                         const emc::Summary& last, const emc::Input& input);

/// All that a result holds beside /intens.
void write_emc_result(io::ResultFile& file, const emc::Plan& plan, const emc::Result& result);

/// Densities [mode, x, y, z]. Of several modes, each makes an MRC file of its own.
MainArray density_array(const std::string& dataset, const Shape& shape, double voxel_size,
                        Range shells);

void write_shells(io::ResultFile& file, Range shells);

}  // namespace ff::jobs
