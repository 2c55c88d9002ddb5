#pragma once

#include "src/io/array_source.hpp"
#include "src/io/hdf5_handle.hpp"

namespace ff::io {

Shape dataset_shape(hid_t dataset);

/// Such as "uint16", "text" or "compound".
std::string dataset_type(hid_t dataset);

/// The file that holds an object, at the end of any links.
Path file_of(hid_t object);

/// The share of a dataset that was ever written. The rest reads as its fill value.
double written_share(hid_t dataset);

/// Checks that everything that reading will need is there, since HDF5 reads the missing source of
/// a virtual dataset as zeros.
Source open_dataset_source(Handle dataset, const std::string& name, const std::string& units);

}  // namespace ff::io
