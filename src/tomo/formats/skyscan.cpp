// The .log of Bruker's SkyScan scanners.
#include <cmath>

#include "src/io/raw/stored_bytes.hpp"
#include "src/tomo/formats/scan_formats.hpp"
#include "src/tomo/formats/scanner_header.hpp"
#include "src/tomo/formats/stated.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

std::vector<double> skyscan_angles(const ScannerHeader& header) {
  const std::string direction = lower_case(header.text("Rotation Direction").value_or("cc"));
  if (direction != "cc" && direction != "cw")
    header.refuse_unsupported("Rotation Direction", "neither CC nor CW");
  const double step = header.positive("Rotation Step (deg)");
  Index views = header.count("Number Of Files", most_views);
  // A full turn ends with its first view again.
  if (views > 1 && std::abs(static_cast<double>(views - 1) * step - 360) < step / 4) --views;
  const double sweep = static_cast<double>(views) * step;
  return even_angles(views, 0, direction == "cc" ? sweep : -sweep, false);
}

}  // namespace

// This only looks, and so leaves the input log alone: a job's own log may be growing in the folder.
bool is_skyscan_log(const Path& path) {
  constexpr Index most_bytes = Index{1} << 14;
  const std::string start = lower_case(io::file_bytes(path)->part({0, most_bytes}));
  return start.find("[acquisition]") != std::string::npos;
}

Scan open_skyscan(const Path& path, const ScanOptions& options) {
  const ScannerHeader header(path, {"Acquisition", "System"});
  if (lower_case(header.text("Scanning Trajectory").value_or("round")) != "round")
    header.refuse_unsupported("Scanning Trajectory", "not ROUND, the only one that is read");
  if (const char* const key = "Number Of Horizontal Offset Positions"; header.number(key) > 1)
    header.refuse_unsupported(key, "a scan from several camera positions, which is not read");
  const Shape detector{header.count("Number Of Rows", longest_side),
                       header.count("Number Of Columns", longest_side)};
  Scan scan;
  scan.format = "Bruker SkyScan";
  scan.degrees = skyscan_angles(header);
  scan.angle_source = "Rotation Step and Rotation Direction";
  scan.stated = header.cone("Object to Source (mm)", "Camera to Source (mm)");
  // The camera's own pixel is nominal; the one at the sample is calibrated.
  const double at_sample = 1e-3 * header.positive("Image Pixel Size (um)");
  scan.stated.pixel.assign(2, magnification(scan.stated) * at_sample);
  scan.stated.air_level = header.air_level("Reference Intensity");
  scan.stated.center_row = header.row("Optical Axis (line)", detector[0]);

  const FolderListing folder(path.parent_path());
  FrameNames names{header.required_text("Filename Prefix"), 8, 0};
  if (const char* const key = "Filename Index Length"; header.text(key)) {
    names.digits = header.count(key, 16);
  } else if (!folder.find(names.of(0))) {
    names.digits = 4;
  }
  return with_frames(std::move(scan), header, folder, names, detector, options);
}

}  // namespace ff::tomo
