// Opening tomography's files by the names that users give them.
#pragma once

#include "src/tomo/geometry/geometry.hpp"
#include "src/tomo/prepare/scan.hpp"

namespace ff::tomo {

struct ScanOptions {
  std::string axes;      ///< a plain array's axes, such as "row,view,column"; empty for the usual
  bool radians = false;  ///< the file's angles are in radians, whatever it says
  bool read_angles = true;  ///< off where the user gives them
};

/// Opens Data Exchange, NXtomo, a folder of TIFFs or a plain array. `name` may pick a group, as
/// file.nx:/entry0001.
Scan open_scan(const std::string& name, const ScanOptions& options);

/// Whether an HDF5 file holds Data Exchange or NXtomo.
bool holds_scan(const Path& file);

enum class FrameKind : std::uint8_t { other, flat, dark };

/// An array of flats or darks. Where some TIFFs of a folder are named like that kind, only those.
Source open_frames(const std::string& name, FrameKind kind);

/// A file of angles, without a first column that only counts the views.
Source open_angles(const std::string& name);

/// An array [z, y, x], or [y, x] for one slice.
Source open_volume(const std::string& name);

/// Warns where a volume's file records other voxels than the geometry gives it.
void check_voxels(const Log& log, const ArraySource& volume, const Geometry& geometry);

}  // namespace ff::tomo
