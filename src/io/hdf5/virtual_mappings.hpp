// Which source gives which values of a virtual dataset.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/io/hdf5/hdf5_handle.hpp"

namespace ff::io {

/// Two selections with as many elements, which pair in row-major order. Neither is empty.
struct Mapping {
  Source source;
  Handle in_source;
  Handle in_virtual;
};

struct Mappings {
  Shape shape;  ///< which may follow from the sources
  std::vector<Mapping> list;
};

/// Opens every source. Throws InputError, which calls the dataset `name`, where one is missing or
/// lacks values that are mapped.
Mappings open_mappings(hid_t dataset, const std::string& name);

/// The least box around a selection that is not empty.
Box bounds_of(hid_t selection);

}  // namespace ff::io
