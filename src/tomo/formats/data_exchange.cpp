// Data Exchange, as the Advanced Photon Source and others write it.
#include <fmt/format.h>

#include "src/tomo/formats/scan_formats.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

/// Honours the dataset's `axes` attribute, such as theta:y:x.
Source in_frame_order(const io::Hdf5File& file, const std::string& dataset) {
  Source array = file.array(dataset);
  const std::optional<std::string> axes = file.attribute(dataset, "axes");
  return axes && array->shape().size() == 3 ? as_projections(array, *axes) : array;
}

void find_angles(const io::Hdf5File& file, const std::string& group, bool radians, Scan& scan) {
  const Index views = scan.projections->shape()[0];
  const std::string rotation = "/process/acquisition/rotation/rotation_";
  if (file.has(group + "/theta")) {
    const Source theta = file.array(group + "/theta");
    scan.degrees = read_angles(*theta, radians);
    scan.angle_source = theta->name();
  } else if (file.has(rotation + "start") && file.has(rotation + "step")) {
    const double start = read_angles(*file.array(rotation + "start"), radians)[0];
    const double step = read_angles(*file.array(rotation + "step"), radians)[0];
    scan.degrees = even_angles(views, start, start + step * static_cast<double>(views), false);
    scan.angle_source = "rotation_start and rotation_step";
  } else {
    scan.degrees = even_angles(views, 0, 180, true);
    scan.angle_source = "the format's default";
    warn_once(fmt::format(
        "{} holds no angles, so 0 to 180 degrees inclusive are assumed; --angles or --angle-range "
        "gives others",
        file.path().string()));
  }
}

}  // namespace

bool is_data_exchange(const io::Hdf5File& file, const std::string& group) {
  return file.has(group + "/data") &&
         (group.starts_with("/exchange") || file.has(group + "/data_white"));
}

Scan open_data_exchange(const io::Hdf5File& file, const std::string& group,
                        const ScanOptions& options) {
  Scan scan;
  scan.format = "Data Exchange, " + group;
  const std::string data = group + "/data";
  scan.projections = options.axes.empty() ? as_projections(in_frame_order(file, data), "")
                                          : as_projections(file.array(data), options.axes);
  for (const auto& [name, frames] :
       {std::pair{"/data_white", &scan.flats}, std::pair{"/data_dark", &scan.darks}}) {
    // Beamlines that take no darks leave an empty dataset.
    if (!file.has_values(group + name)) continue;
    *frames = as_frames(in_frame_order(file, group + name), *scan.projections, options.axes);
  }
  if (options.read_angles) find_angles(file, group, options.radians, scan);
  return scan;
}

}  // namespace ff::tomo
