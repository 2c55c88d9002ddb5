// Volumes and detectors as results hold them, with their attributes.
#pragma once

#include "src/core/arrays/dataset_reader.hpp"
#include "src/core/arrays/dataset_writer.hpp"
#include "src/emc/data/detector.hpp"
#include "src/emc/data/volumes.hpp"

namespace ff::emc {

/// As volumes_of, but with the centre and the voxel's size that the attributes give.
Volumes stored_volumes(const Source& array, bool flat, bool gaussian);

/// Cubes or 2-D patterns, in which values that are not finite stay. Of a result's /intens, sets
/// `weights` to its /inter_weight.
Volumes stored_intensity(const Source& array, Source& weights);

/// Cubes of an even side, whose voxel_size is in angstroms. Sets `shells` to those that were
/// phased, where the attributes tell.
Volumes stored_densities(const Source& array, std::optional<Range>& shells);

Attributes density_attributes(double voxel_size, Range shells);
Attributes volume_attributes(ModelGrid grid, double voxel_size);

inline constexpr std::array detector_columns{"/qx", "/qy", "/qz", "/corr", "/mask"};

/// From those datasets, and any /detd, /ewald_rad, /wavelength and /background.
Detector stored_detector(const DatasetReader& datasets);

/// From a row for each pixel, with those columns.
Detector detector_of_table(const ArraySource& rows);

}  // namespace ff::emc
