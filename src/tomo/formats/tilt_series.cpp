// An electron microscope's tilt series, in an MRC file.
#include "src/core/arrays/in_memory.hpp"
#include "src/io/raw/mrc.hpp"
#include "src/tomo/formats/scan_formats.hpp"
#include "src/tomo/formats/stated.hpp"
#include "src/tomo/formats/tilt_axis.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

/// IMOD keeps the stage's angles in .rawtlt, and in .tlt those that it fitted for the aligned .ali.
Source tilts_beside(const Path& path) {
  Texts extensions{".rawtlt", ".tlt"};
  if (lower_case(path.extension()) == ".ali") std::ranges::reverse(extensions);
  for (const std::string& extension : extensions) {
    std::error_code ignored;
    const Path list = Path(path).replace_extension(extension);
    if (exists(list, ignored)) return open_angles(list);
  }
  return nullptr;
}

/// Empty for a vertical axis.
std::string axes_for(const Path& path, const Source& frames) {
  const TiltAxis axis = find_tilt_axis(*as_projections(frames, ""));
  if (axis == TiltAxis::horizontal) {
    warn_once(
        fmt::format("the views of {} turn about a horizontal axis, so rows and columns are "
                    "swapped; --axes view,row,column keeps them",
                    path.string()));
    return "view,column,row";
  }
  if (axis == TiltAxis::unknown) {
    warn_once(
        fmt::format("the views of {} do not show which way the tilt axis runs, so that is taken to "
                    "be vertical; for a horizontal one, give --axes view,column,row",
                    path.string()));
  }
  return "";
}

}  // namespace

Scan open_tilt_series(const Path& path, const ScanOptions& options) {
  const io::MrcFile file = io::open_mrc(path);
  Source tilts;
  if (options.read_angles) {
    tilts = file.tilts.empty() ? tilts_beside(path)
                               : table_source("the FEI header of " + path.string(), file.tilts,
                                              {std::ssize(file.tilts)});
  }
  const bool searches = options.axes.empty() && (tilts || options.turns);
  ScanOptions settled = options;
  if (searches) settled.axes = axes_for(path, file.array);
  Scan scan = scan_of(file.array, settled.axes);
  scan.format = "MRC";
  if (searches) scan.found_axes = settled.axes;
  if (!file.voxel.empty()) scan.stated.pixel = {1e3 * file.voxel[1], 1e3 * file.voxel[2]};
  if (tilts) {
    scan.degrees = read_angles(*tilts, options.radians);
    scan.angle_source = tilts->name();
  }
  settle_stated(scan, settled);
  return scan;
}

}  // namespace ff::tomo
