// An electron microscope's tilt series, in an MRC file.
#include "src/core/arrays/in_memory.hpp"
#include "src/io/raw/mrc.hpp"
#include "src/tomo/formats/scan_formats.hpp"
#include "src/tomo/formats/stated.hpp"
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

}  // namespace

Scan open_tilt_series(const Path& path, const ScanOptions& options) {
  const io::MrcFile file = io::open_mrc(path);
  Scan scan = scan_of(file.array, options.axes);
  scan.format = "MRC";
  if (!file.voxel.empty()) scan.stated.pixel = {1e3 * file.voxel[1], 1e3 * file.voxel[2]};
  if (options.read_angles) {
    const Source tilts = file.tilts.empty() ? tilts_beside(path)
                                            : table_source("the FEI header of " + path.string(),
                                                           file.tilts, {std::ssize(file.tilts)});
    if (tilts) {
      scan.degrees = read_angles(*tilts, options.radians);
      scan.angle_source = tilts->name();
      if (options.axes.empty()) {
        warn_once(
            fmt::format("{} does not say which way its tilt axis runs, so that is taken to be "
                        "vertical; for a horizontal one, give --axes view,column,row",
                        path.string()));
      }
    }
  }
  settle_stated(scan, options);
  return scan;
}

}  // namespace ff::tomo
