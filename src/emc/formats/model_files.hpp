// Files of intensities and of rotations.
#pragma once

#include "src/emc/data/volumes.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::emc {

/// Cubes, or with `flat` squares, from any array; of an HDF5 file, /intens or /truth. A .bin file
/// is one bare cube of float64, in either byte order. The centre is the `center` attribute's, or as
/// in grid_of.
Volumes read_volumes(const std::string& name, bool flat, bool gaussian);

/// A result's /intens, a cube or a 2-D pattern, in which values that are not finite stay. Sets
/// `weights` to a result's /inter_weight.
Volumes read_intensity(const std::string& name, Source& weights);

/// Whether it names a result of phasing, or a dataset of densities.
bool names_density(const std::string& name);

/// Cubes of an even side; of an HDF5 file, /density or /true_density. Their voxel_size is in
/// angstroms. Sets `shells` to those that were phased, where the file tells.
Volumes read_densities(const std::string& name, std::optional<Range>& shells);

io::Attributes density_attributes(double voxel_size, Range shells);

io::Attributes volume_attributes(ModelGrid grid, double voxel_size);

/// Dragonfly's text or HDF5 form, or any array, for read_rotations.
Source open_rotations(const std::string& name);

}  // namespace ff::emc
