// Opening tomography's files by the names that users give them.
#pragma once

#include "src/tomo/geometry/geometry.hpp"
#include "src/tomo/prepare/scan.hpp"

namespace ff::tomo {

struct ScanOptions {
  std::string axes;      ///< a plain array's axes, such as "row,view,column"; empty for the usual
  bool radians = false;  ///< the file's angles are in radians, whatever it says
  bool read_angles = true;  ///< off where the user gives them
  bool read_shifts = true;  ///< likewise
  /// Off for a job whose checkpoint was made when a scanner's folder was only TIFFs, and NeXus
  /// without a definition only arrays.
  bool read_headers = true;
  bool turns = false;  ///< the frames are known to turn about an axis, even if they have no angles
};

/// Opens Data Exchange, NeXus, a scanner's file or its folder, an MRC tilt series, a folder of
/// TIFFs or a plain array. `name` may pick a group, as file.nx:/entry0001.
Scan open_scan(const std::string& name, const ScanOptions& options);

/// Whether an HDF5 file holds Data Exchange or a NeXus scan.
bool holds_scan(const Path& file);

/// Whether the file is Nikon's, Bruker's, Waygate's or Zeiss's. It must be readable.
bool is_scanner_file(const Path& file);

/// The scanner's file that a folder stands for, if it has one. Throws InputError if it has several.
std::optional<Path> scan_file_in(const Path& folder);

/// A line or two on what a file states; none if it states nothing.
Texts describe_stated(const Stated& stated);

enum class FrameKind : std::uint8_t { other, flat, dark };

/// An array of flats or darks. Where some TIFFs of a folder are named like that kind, only those.
Source open_frames(const std::string& name, FrameKind kind);

/// A file of angles, without a first column that only counts the views.
Source open_angles(const std::string& name);

/// An array [z, y, x], or [y, x] for one slice.
Source open_volume(const std::string& name);

}  // namespace ff::tomo
