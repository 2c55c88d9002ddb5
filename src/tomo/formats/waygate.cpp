// The .pca of Waygate's scanners, which were GE's and phoenix|x-ray's.
#include <fmt/format.h>

#include "src/io/text/text_file.hpp"
#include "src/tomo/formats/scan_formats.hpp"
#include "src/tomo/formats/scanner_header.hpp"
#include "src/tomo/formats/stated.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

/// The .pcp is a table between tabs, whose titles may follow other lines.
std::vector<double> protocol_angles(const Path& file, Index views) {
  const Texts lines = io::read_lines(file);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    Texts titles = split(lower_case(lines[line]), "\t");
    for (std::string& title : titles) title = trimmed(title);
    const auto column = [&](const char* title) {
      return static_cast<std::size_t>(std::ranges::find(titles, title) - titles.begin());
    };
    const AngleColumns columns{line + 1, column("imgnr"), column("rotpos")};
    if (std::max(columns.number, columns.angle) < titles.size())
      return numbered_angles(file, lines, columns, "\t", views);
  }
  throw InputError(fmt::format(
      "{} has no columns ImgNr and RotPos.\nMove it away to take even steps, or give --angles.",
      file.string()));
}

}  // namespace

Scan open_waygate(const Path& path, const ScanOptions& options) {
  const ScannerHeader header(path, {"Geometry", "CT", "Image"});
  if (header.if_set("Tilt"))
    header.refuse_unsupported("Tilt", "a tilted axis, whose sign is not known");
  for (const std::string path_kind : {"Trajectory", "Helix"}) {
    if (const ScannerHeader section = header.section(path_kind); section.if_set("Active"))
      section.refuse_unsupported("Active", "under [" + path_kind + "]: only circles are read");
  }
  const Shape detector{header.count("DimY", longest_side), header.count("DimX", longest_side)};
  Scan scan;
  scan.format = "Waygate";
  Stated& stated = scan.stated;
  stated = header.cone("FOD", "FDD");
  stated.pixel = {magnification(stated) * header.positive("VoxelSizeY"),
                  magnification(stated) * header.positive("VoxelSizeX")};
  stated.air_level = header.air_level("FreeRay");
  stated.center_row = header.row("cy", detector[0]);
  if (const std::optional<double> column = header.if_set("cx"))
    stated.center = *column + header.number("CalibValue").value_or(0);

  const Index views = header.count("NumberImages", most_views);
  const FolderListing folder(path.parent_path());
  const std::string stem = path.stem().string();
  if (const std::optional<Path> protocol = folder.find(stem + ".pcp");
      protocol && options.read_angles) {
    scan.degrees = protocol_angles(*protocol, views);
    scan.angle_source = protocol->string();
  } else {
    scan.degrees = even_angles(views, 0, header.nonzero("RotationSector"), false);
    scan.angle_source = "RotationSector";
  }
  return with_frames(std::move(scan), header, folder, {stem, 5, 1}, detector, options);
}

}  // namespace ff::tomo
