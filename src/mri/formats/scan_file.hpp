// Opening MRI's files by the names that users give them.
#pragma once

#include "src/mri/scan/scan.hpp"

namespace ff::mri {

/// Whether it is an HDF5 file in one of the layouts that open_scan knows.
bool holds_scan(const Path& path);

/// ISMRMRD, the HDF5 of the CG-SENSE challenge or of RIESLING, one of our results, or an array
/// [coil, ...].
Scan open_scan(const std::string& name);

/// The noise scans of an ISMRMRD file, or an array [coil, ...].
Noise open_noise(const std::string& name, Index coils);

}  // namespace ff::mri
