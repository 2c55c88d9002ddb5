// The instruments' HDF5 layouts.
#pragma once

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/tomo/formats/scan_file.hpp"

namespace ff::tomo {

bool is_data_exchange(const io::Hdf5File& file, const std::string& group);
Scan open_data_exchange(const io::Hdf5File& file, const std::string& group,
                        const ScanOptions& options);

std::vector<std::string> nxtomo_entries(const io::Hdf5File& file);
Scan open_nxtomo(const io::Hdf5File& file, const std::string& entry, const ScanOptions& options);

/// `name` is a folder or a pattern.
Scan open_tiff_folder(const std::string& name, const ScanOptions& options);

}  // namespace ff::tomo
