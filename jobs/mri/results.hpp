// How MRI arrays are described in the result file, and laid out for BART and NIfTI.
#pragma once

#include "jobs/output/outputs.hpp"
#include "src/mri/datasets.hpp"

namespace ff::jobs {

/// [series, z, y, x], or with coils [series, coil, z, y, x].
MainArray series_array(const std::string& dataset, const mri::ScanInput& input,
                       std::optional<Index> coils);

/// /image, which with several sets of maps comes from /set_images.
MainArray image_array(const mri::ScanInput& input, Index sets);

/// /maps, which with several sets comes from /map_sets. BART gets those.
MainArray maps_array(const mri::MapsPlan& plan);

/// An array whose order is BART's as it stands. `dimensions` are BART's, fastest first.
MainArray plain_array(const std::string& dataset, const Shape& shape, const Shape& dimensions);

/// BART's dimensions 0 to 2 for samples of that shape: 1, the readout, and the rest.
Shape bart_samples(Shape shape);

/// Writes /trajectory and /image_shape, which make /samples a scan that can be read back.
void write_trajectory(io::ResultFile& file, const mri::Trajectory& trajectory, const Shape& image);

}  // namespace ff::jobs
