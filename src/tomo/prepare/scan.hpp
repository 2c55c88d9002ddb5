// A tomography scan, from any file or from memory.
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

/// Which of a frame's axes the detector stores the other way round.
struct Flips {
  bool rows = false;
  bool columns = false;
};

/// What a scanner's file says of its geometry, in the terms of the options of the same names, which
/// overrule it. Lengths are in mm.
struct Stated {
  std::optional<double> source_distance;  ///< both distances, for a cone, or neither
  std::optional<double> detector_distance;
  std::vector<double> pixel;  ///< the detector pixel's height and width
  std::optional<double> center_row;
  std::optional<double> air_level;
  std::vector<double> shifts;  ///< [view, 2]: how far each picture has moved, in rows and columns
  Flips flips;
  // These two are often nominal, and serve only where the views do not show them.
  std::optional<double> center;
  std::optional<double> roll;
  /// Users who give both distances have their own unit, so the pixel is then not applied either.
  bool pixel_needs_distances = false;
};

struct Scan {
  std::string name;  ///< as messages call it
  std::string format;
  Source projections;  ///< [view, row, column]
  Source flats;        ///< [frame, row, column]; null where there are none
  Source darks;
  std::vector<double> degrees;  ///< empty where the file has none
  std::string angle_source;     ///< where they come from
  std::optional<Recorded> pixel_size;
  std::optional<Recorded> distance;  ///< from the sample to the detector
  std::optional<Recorded> energy;
  std::string found_axes;  ///< the order of the axes, where the views showed an unusual one
  Stated stated;
  bool records_cone = false;  ///< its file lists the vectors of a cone beam, which are not applied
};

/// A scan of projections alone, without flats, darks or angles. `axes` is as for as_projections.
Scan scan_of(const Source& array, const std::string& axes = "");

/// The array as [view, row, column]. `axes` names its stored axes, such as "row,view,column"; if
/// empty, they are [view, row, column] or [view, column].
Source as_projections(Source array, const std::string& axes);

/// Whether the axes that a user names make the stored rows into columns.
bool swaps_rows_and_columns(const std::string& axes);

/// Flats or darks as [frame, row, column]. They are taken to have the projections' axis order,
/// `axes`, if their frames then have their size. Throws InputError unless the sizes agree.
Source as_frames(const Source& array, const ArraySource& projections, const std::string& axes);

/// Leaves out flats with under a quarter of the brightest one's signal: the beam was off.
void drop_blank_flats(Scan& scan);

/// Such as "10 darks, 10 flats and 181 views (0 to 179.006 degrees)".
std::string describe_frames(Index darks, Index flats, Index views,
                            const std::vector<double>& degrees);

}  // namespace ff::tomo
