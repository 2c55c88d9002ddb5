#pragma once

#include "src/emc/data/detector.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::emc {

/// Reads a detector in Dragonfly's text or HDF5 form.
Detector read_detector(const Path& path);
bool holds_detector(const Path& path);
void write_detector(io::ResultFile& file, const Detector& detector);

}  // namespace ff::emc
