// A tomography scan in a file, whatever its format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/core/arrays/array_source.hpp"

namespace ff::tomo {

/// A positive number in a file, with its unit as written there.
struct Recorded {
  double value;
  std::string units;
};

struct Scan {
  std::string format;
  io::Source projections;  ///< [view, row, column]
  io::Source flats;        ///< [frame, row, column]; null where there are none
  io::Source darks;
  std::vector<double> degrees;  ///< empty where the file has none
  std::string angle_source;     ///< where they come from
  std::optional<Recorded> pixel_size;
  std::optional<Recorded> distance;  ///< from the sample to the detector
  std::optional<Recorded> energy;
};

struct ScanOptions {
  std::string axes;      ///< a plain array's axes, such as "row,view,column"; empty for the usual
  bool radians = false;  ///< the file's angles are in radians, whatever it says
  bool read_angles = true;  ///< off where the user gives them
};

/// Opens Data Exchange, NXtomo, a folder of TIFFs or a plain array. `name` may pick a group, as
/// file.nx:/entry0001.
Scan open_scan(const std::string& name, const ScanOptions& options);

/// Whether an HDF5 file holds Data Exchange or NXtomo.
bool holds_scan(const io::Path& file);

/// The array as [view, row, column], where `axes` lists its own axes' names.
io::Source as_projections(io::Source array, const std::string& axes);

/// Flats or darks as [frame, row, column]. A stack is read in the projections' order, `axes`, where
/// it then fits them. Throws InputError unless they fit.
io::Source as_frames(const io::Source& array, const io::ArraySource& projections,
                     const std::string& axes);

/// Leaves out flats with under a quarter of the brightest one's signal: the beam was off.
void drop_blank_flats(Scan& scan);

/// Such as "10 darks, 10 flats and 181 views (0 to 179.006 degrees)".
std::string describe_frames(Index darks, Index flats, Index views,
                            const std::vector<double>& degrees);

enum class FrameKind : std::uint8_t { other, flat, dark };

/// An array of flats or darks. Where some TIFFs of a folder are named like that kind, only those.
io::Source open_frames(const std::string& name, FrameKind kind);

}  // namespace ff::tomo
