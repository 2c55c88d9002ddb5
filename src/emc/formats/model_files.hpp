// Files of intensities and of rotations.
#pragma once

#include "src/emc/data/volumes.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::emc {

/// Cubes, or with `flat` squares, from any array; of an HDF5 file, /intens or /truth. A .bin file
/// is one bare cube of float64, in either byte order. The centre is the `center` attribute's, or as
/// in grid_of.
Volumes read_volumes(const std::string& name, bool flat, bool gaussian);

io::Attributes volume_attributes(ModelGrid grid, double voxel_size);

/// Dragonfly's text or HDF5 form, or any array, for read_rotations.
Source open_rotations(const std::string& name);

}  // namespace ff::emc
