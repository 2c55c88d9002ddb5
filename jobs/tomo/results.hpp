// How tomography's arrays are described in the result file.
#pragma once

#include "src/io/hdf5/result_file.hpp"
#include "src/tomo/geometry/geometry_settings.hpp"
#include "src/tomo/prepare/scan.hpp"

namespace ff::jobs {

io::Attributes volume_attributes(const tomo::Scan& scan, const tomo::Geometry& geometry,
                                 const std::string& units);

/// Writes /vectors and, for a scan given by angles, /angles as they are used, and what write_axis
/// does.
void write_geometry(io::ResultFile& file, const tomo::ScanGeometry& geometry,
                    const std::vector<double>& degrees, const tomo::GeometrySettings& settings);

/// Writes /center, /roll and /direction, for a detector of that many columns.
void write_axis(io::ResultFile& file, const tomo::GeometrySettings& settings, Index columns);

void write_shifts(io::ResultFile& file, const std::vector<double>& shifts);

}  // namespace ff::jobs
