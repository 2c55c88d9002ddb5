// Files of intensities and of rotations.
#pragma once

#include "src/emc/data/stored.hpp"

namespace ff::emc {

/// Any array; of an HDF5 file, /intens or /truth. A .bin file is one bare cube of float64, in
/// either byte order.
Source open_volumes(const std::string& name);
Volumes read_volumes(const std::string& name, bool flat, bool gaussian);

/// Any array; of an HDF5 file, /background. A .bin file is bare float64 too.
Source open_background(const std::string& name);

/// Whether it names a result of phasing, a dataset of densities, or an MRC file of an even side, as
/// phasing exports it.
bool names_density(const std::string& name);

/// Cubes [x, y, z]; of an HDF5 file, /density or /true_density.
Source open_densities(const std::string& name);

/// With the axes of a density; of an HDF5 file, /support.
Source open_support(const std::string& name);

/// The same for a mask of intensities, /mask.
Source open_unmeasured(const std::string& name);

/// Dragonfly's text or HDF5 form, or any array, for read_rotations.
Source open_rotations(const std::string& name);

}  // namespace ff::emc
