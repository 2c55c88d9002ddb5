// Virtual datasets, read from their sources. HDF5 would give the fill value for one that it cannot
// open, and no error.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/io/hdf5/hdf5_handle.hpp"

namespace ff::io {

/// Finds the shape itself, whatever `info` has. `mapped` gets the fraction of the values that have
/// a source.
Source open_virtual(hid_t dataset, ArrayInfo info, double& mapped);

}  // namespace ff::io
