// The instruments' HDF5 layouts.
#pragma once

#include "src/io/hdf5_file.hpp"
#include "src/tomo/scan.hpp"

namespace ff::tomo {

bool is_data_exchange(const io::Hdf5File& file, const std::string& group);
Scan open_data_exchange(const io::Hdf5File& file, const std::string& group,
                        const ScanOptions& options);

std::vector<std::string> nxtomo_entries(const io::Hdf5File& file);
Scan open_nxtomo(const io::Hdf5File& file, const std::string& entry, const ScanOptions& options);

/// An aborted scan leaves frames that were never written, which HDF5 reads as zeros. Throws
/// InputError where that is all of them, and adds a warning where it is some.
void check_written(const io::Hdf5File& file, const std::string& frames, Scan& scan);

}  // namespace ff::tomo
