// Datasets whose chunks have passed through filters.
#pragma once

#include "src/io/hdf5/held_dataset.hpp"

namespace ff::io {

Source open_filtered(HeldDataset dataset, ArrayInfo info);

}  // namespace ff::io
