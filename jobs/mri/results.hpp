// How MRI arrays are described in the result file, and laid out for BART and NIfTI.
#pragma once

#include "jobs/output/outputs.hpp"
#include "src/mri/scan/scan_input.hpp"
#include "src/mri/series_history.hpp"

namespace ff::jobs {

/// [series, z, y, x], or with coils [series, coil, z, y, x].
MainArray series_array(const std::string& dataset, const mri::ScanInput& input,
                       std::optional<Index> coils);

/// /image, which with several sets of maps comes from /set_images.
MainArray image_array(const mri::ScanInput& input, Index sets);

/// Writes the main array, if it has a source: the combined images, or the first set of maps.
void write_from_sets(io::ResultFile& file, const MainArray& main);

/// /maps for a shape [slice, set, coil, z, y, x]. With several sets it comes from /map_sets, which
/// BART gets.
MainArray maps_array(const Shape& shape, const mri::ScanInput& input, std::optional<double> pad);

/// Writes /delays.
void write_delays(io::ResultFile& file, const std::vector<mri::Delays>& delays);

/// An array whose order is BART's as it stands. `dimensions` are BART's, fastest first.
MainArray plain_array(const std::string& dataset, const Shape& shape, const Shape& dimensions);

/// BART's dimensions 0 to 2 for samples of that shape: 1, the readout, and the rest.
Shape bart_samples(Shape shape);

/// The axes, and the voxel's size where it is known.
io::Attributes image_attributes(const std::string& axes, const mri::ImageGeometry& geometry);

/// Writes /series.
void write_series(io::ResultFile& file, const mri::Scan& scan);

/// Writes /trajectory and /image_shape, which make /samples a scan that can be read back.
void write_trajectory(io::ResultFile& file, const mri::Trajectory& trajectory, const Shape& image);

/// Writes /history and /lambda.
void write_series_history(io::ResultFile& file, const mri::SeriesHistory& histories);

}  // namespace ff::jobs
