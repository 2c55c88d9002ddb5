#pragma once

#include "src/core/arrays/dataset_reader.hpp"
#include "src/io/hdf5/held_dataset.hpp"

namespace ff::io {

Shape dataset_shape(hid_t dataset);

/// The file that holds an object, at the end of any links.
Path file_of(hid_t object);

/// Whether any of it was ever written, or has a source.
bool was_written(hid_t dataset);

/// Checks that everything that reading will need is there.
Source open_dataset_source(HeldDataset dataset, const std::shared_ptr<const DatasetReader>& file,
                           const std::string& path, const std::string& units);

}  // namespace ff::io
