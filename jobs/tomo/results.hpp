// How tomography's arrays are described in the result file.
#pragma once

#include "src/io/hdf5/result_file.hpp"
#include "src/tomo/geometry/geometry_settings.hpp"
#include "src/tomo/prepare/scan.hpp"

namespace ff::jobs {

io::Attributes volume_attributes(const tomo::Scan& scan, const tomo::Geometry& geometry,
                                 const std::string& units);

/// Writes /vectors and, for a scan given by angles, /angles and /center.
void write_geometry(io::ResultFile& file, const tomo::ScanGeometry& geometry,
                    const std::vector<double>& degrees, std::optional<double> center);

void write_center(io::ResultFile& file, double column);

}  // namespace ff::jobs
