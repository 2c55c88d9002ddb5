// Nikon's .xtekct. Its stage turns against our angles, so they are negated.
#include <fmt/format.h>

#include <cmath>

#include "src/io/text/text_file.hpp"
#include "src/tomo/formats/scan_formats.hpp"
#include "src/tomo/formats/scanner_header.hpp"
#include "src/tomo/formats/stated.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

/// Whether any step differs from the first by over a tenth, and by more than the lists' rounding.
bool has_uneven_steps(const std::vector<double>& degrees) {
  const auto step = [&](std::size_t to) {
    return std::remainder(degrees[to] - degrees[to - 1], 360);
  };
  for (std::size_t view = 2; view < degrees.size(); ++view) {
    if (std::abs(step(view) - step(1)) > std::max(0.1 * std::abs(step(1)), 0.021)) return true;
  }
  return false;
}

/// The lists beside the header are not always right, so they serve only where no step could.
void take_uneven_angles(const FolderListing& folder, const std::string& name, Scan& scan) {
  for (const auto& [list, title_lines] :
       {std::pair{name + "_ctdata.txt", 3U}, {"_ctdata.txt", 3U}, {name + ".ang", 1U}}) {
    const std::optional<Path> file = folder.find(list);
    if (!file) continue;
    try {
      std::vector<double> degrees = numbered_angles(*file, io::read_lines(*file), {title_lines},
                                                    " \t:", std::ssize(scan.degrees));
      if (!has_uneven_steps(degrees)) return;
      for (double& angle : degrees) angle = -angle;
      scan.degrees = std::move(degrees);
      scan.angle_source = file->string();
      return;
    } catch (const InputError& error) {
      const std::string_view text = error.what();
      warn_once(fmt::format("{}; that list is passed over", text.substr(0, text.find(".\n"))));
    }
  }
}

/// InputFolderName is a Windows path, and may be one on the scanner's own disk.
FolderListing nikon_frame_folder(const ScannerHeader& header, const FolderListing& beside,
                                 const std::string& first_frame) {
  const Texts parts = split(header.text("InputFolderName").value_or(""), "\\/");
  if (parts.empty()) return beside;
  Path whole = beside.folder();
  for (const std::string& part : parts) whole /= part;
  for (const Path& folder : {whole, beside.find(parts.back()).value_or(whole), beside.folder()}) {
    FolderListing listing(folder);
    if (listing.find(first_frame) || listing.find(first_frame + "f")) return listing;
  }
  return parts[0].ends_with(':') ? beside : FolderListing(whole);
}

Stated nikon_geometry(const ScannerHeader& header, const Shape& detector) {
  if (lower_case(header.text("Units").value_or("mm")) != "mm")
    header.refuse_unsupported("Units", "not mm");
  if (header.if_set("ObjectTilt"))
    header.refuse_unsupported("ObjectTilt", "a tilted axis, whose sign is not known");
  Stated stated = header.cone("SrcToObject", "SrcToDetector");
  stated.pixel = {header.positive("DetectorPixelSizeY"), header.positive("DetectorPixelSizeX")};
  stated.air_level = header.air_level("WhiteLevel");

  // The axis's shadow at the detector's first and last rows, in mm from the middle column.
  const double top = header.number("CentreOfRotationTop").value_or(0);
  const double bottom = header.number("CentreOfRotationBottom").value_or(0);
  const std::optional<double> at_object = header.if_set("ObjectOffsetX");
  const double offset = at_object ? magnification(stated) * *at_object : (top + bottom) / 2;
  if (offset != 0) stated.center = middle_of(detector[1]) + offset / stated.pixel[1];
  stated.roll = header.if_set("ObjectRoll");
  if (!stated.roll && top != bottom) {
    const double height = static_cast<double>(detector[0]) * stated.pixel[0];
    stated.roll = std::atan((bottom - top) / height) / radians_per_degree;
  }
  for (const auto& [key, option] :
       {std::pair{"DetectorOffsetX", "--center"}, {"DetectorOffsetY", "--center-row"}}) {
    if (const std::optional<double> moved = header.if_set(key)) {
      warn_once(fmt::format("{} has {}={:g}, whose sign is not known, so it is not applied; see {}",
                            header.path().string(), key, *moved, option));
    }
  }
  return stated;
}

}  // namespace

Scan open_nikon(const Path& path, const ScanOptions& options) {
  const ScannerHeader header(path, {"XTekCT"});
  const std::string name = header.required_text("Name");
  const Shape detector{header.count("DetectorPixelsY", longest_side),
                       header.count("DetectorPixelsX", longest_side)};
  Scan scan;
  scan.format = "Nikon";
  scan.stated = nikon_geometry(header, detector);

  const Index views = header.count("Projections", most_views);
  const double start = header.number("InitialAngle").value_or(0);
  const double sweep = header.nonzero("AngularStep") * static_cast<double>(views);
  scan.degrees = even_angles(views, -start, -start - sweep, false);
  scan.angle_source = "InitialAngle and AngularStep";
  const FolderListing beside(path.parent_path());
  if (options.read_angles) take_uneven_angles(beside, name, scan);

  const FrameNames names{name + header.text("InputSeparator").value_or("_"),
                         header.text("InputDigits") ? header.count("InputDigits", 16) : 4, 1};
  return with_frames(std::move(scan), header, nikon_frame_folder(header, beside, names.of(0)),
                     names, detector, options);
}

}  // namespace ff::tomo
