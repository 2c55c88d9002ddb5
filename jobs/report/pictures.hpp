// Which pictures a result gets.
#pragma once

#include "jobs/report/figure.hpp"
#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::jobs {

/// Those of the result's arrays that are worth a look, the main one first.
std::vector<Pictured> pictured_arrays(const io::Hdf5File& result);

/// The figures of all of them, as HTML of at most `most_bytes`.
std::string draw_pictures(const std::vector<Pictured>& arrays, Index most_bytes);

}  // namespace ff::jobs
