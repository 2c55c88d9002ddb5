// The readers among which open_scan chooses, apart from NeXus's.
#pragma once

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/tomo/formats/scan_file.hpp"

namespace ff::tomo {

bool is_data_exchange(const io::Hdf5File& file, const std::string& group);
Scan open_data_exchange(const io::Hdf5File& file, const std::string& group,
                        const ScanOptions& options);

Scan open_nikon(const Path& path, const ScanOptions& options);
Scan open_waygate(const Path& path, const ScanOptions& options);
Scan open_zeiss(const Path& path, const ScanOptions& options);
Scan open_tilt_series(const Path& path, const ScanOptions& options);

/// Whether a .log is a SkyScan's, and not any other program's.
bool is_skyscan_log(const Path& path);
Scan open_skyscan(const Path& path, const ScanOptions& options);

/// `name` is a folder or a pattern.
Scan open_tiff_folder(const std::string& name, const ScanOptions& options);

}  // namespace ff::tomo
