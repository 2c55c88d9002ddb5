// The numbers that HDF5's types stand for.
#pragma once

#include <optional>

#include "src/core/arrays/number_type.hpp"
#include "src/io/hdf5/hdf5_handle.hpp"

namespace ff::io {

/// h5py stores booleans as an enumeration, which counts too.
bool holds_integers(hid_t type);

/// The memory type for a compound of a real and an imaginary part, under the names that h5py,
/// MATLAB and others give them. False for any other type.
Handle complex_type_for(hid_t stored);

/// The stored type as a NumberType, or nothing if only HDF5 can convert its bytes.
std::optional<NumberType> plain_type_of(hid_t stored);

/// Such as "uint16", "text" or "compound".
std::string type_name(hid_t stored);

}  // namespace ff::io
