// Results as Dragonfly's viewer and readers of MRC want them.
#pragma once

#include "jobs/output/side_files.hpp"
#include "src/emc/datasets.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::jobs {

/// /intens and /inter_weight as Dragonfly's viewer expects them: in float64, and 2-D classes
/// without z.
void write_viewer_model(io::ResultFile& file, const emc::Emc& emc, const emc::Input& input);

/// Densities [mode, x, y, z]. Of several modes, each makes an MRC file of its own.
MainArray density_array(const std::string& dataset, const Shape& shape, double voxel_size,
                        Range shells);

}  // namespace ff::jobs
