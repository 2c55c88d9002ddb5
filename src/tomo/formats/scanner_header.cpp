#include "src/tomo/formats/scanner_header.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "src/io/tiff/tiff_series.hpp"
#include "src/tomo/formats/stated.hpp"

namespace ff::tomo {
namespace {

/// No length, angle or level in a header comes near these.
constexpr double largest_in_header = 1e9;
constexpr double smallest_in_header = 1e-9;

constexpr std::string_view without_header =
    "name the frames by a pattern in quotes, such as 'scan_*.tif', and give the geometry by "
    "options or --vectors";

}  // namespace

ScannerHeader::ScannerHeader(const Path& path, Texts sections)
    : file_(path, io::IniFile::Dialect::instrument), sections_(std::move(sections)) {}

ScannerHeader ScannerHeader::section(const std::string& name) const {
  ScannerHeader other = *this;
  other.sections_ = {name};
  return other;
}

std::optional<std::string> ScannerHeader::text(const std::string& key) const {
  for (const std::string& section : sections_) {
    if (auto value = file_.value(lower_case(section), lower_case(key))) return value;
  }
  return std::nullopt;
}

std::string ScannerHeader::required_text(const std::string& key) const {
  if (const std::optional<std::string> value = text(key)) return *value;
  throw InputError(
      fmt::format("{} has no \"{}\" under [{}].\nCopy the scanner's file again, or add that line.",
                  path().string(), key, fmt::join(sections_, "] or [")));
}

std::optional<double> ScannerHeader::number(const std::string& key) const {
  const std::optional<std::string> written = text(key);
  if (!written) return std::nullopt;
  const std::optional<double> value = parse_number(*written);
  if (value && std::abs(*value) < largest_in_header) return value;
  // 1,250 may mean 1.25 or 1250.
  const bool comma = written->find(',') != std::string::npos;
  refuse_value(key, comma ? "a number with a decimal point and no comma" : "a number under 1e9");
}

double ScannerHeader::nonzero(const std::string& key) const {
  std::ignore = required_text(key);
  const double value = *number(key);
  if (std::abs(value) < smallest_in_header) refuse_value(key, "a number other than 0");
  return value;
}

double ScannerHeader::positive(const std::string& key) const {
  const double value = nonzero(key);
  if (value < 0) refuse_value(key, "a positive number");
  return value;
}

Index ScannerHeader::count(const std::string& key, Index most) const {
  const double value = positive(key);
  if (value != std::floor(value) || value > static_cast<double>(most))
    refuse_value(key, fmt::format("a whole number from 1 to {}", most));
  return static_cast<Index>(value);
}

std::optional<double> ScannerHeader::if_set(const std::string& key) const {
  const std::optional<double> value = number(key);
  return value == 0 ? std::nullopt : value;
}

Stated ScannerHeader::cone(const std::string& to_axis, const std::string& to_detector) const {
  Stated stated;
  stated.source_distance = positive(to_axis);
  stated.detector_distance = positive(to_detector) - *stated.source_distance;
  if (*stated.detector_distance < 0)
    refuse_value(to_detector, fmt::format("no less than \"{}\"", to_axis));
  return stated;
}

std::optional<double> ScannerHeader::air_level(const std::string& key) const {
  return if_set(key) ? std::optional(positive(key)) : std::nullopt;
}

std::optional<double> ScannerHeader::row(const std::string& key, Index rows) const {
  const std::optional<double> value = if_set(key);
  if (!value || (*value > 0 && *value <= static_cast<double>(rows))) return value;
  warn_once(
      fmt::format("{} has {}={:g}, which is beyond its {} rows, so the middle row is taken; "
                  "--center-row gives another",
                  path().string(), key, *value, rows));
  return std::nullopt;
}

void ScannerHeader::refuse_unsupported(const std::string& key, const std::string& what) const {
  throw InputError(fmt::format("{} has {}={}, which is {}.\nTo do without this file, {}.",
                               path().string(), key, required_text(key).substr(0, 40), what,
                               without_header));
}

void ScannerHeader::refuse_value(const std::string& key, const std::string& wanted) const {
  throw InputError(fmt::format("{}: \"{}\" is \"{}\", but should be {}.\nCorrect it.",
                               path().string(), key, required_text(key).substr(0, 40), wanted));
}

FolderListing::FolderListing(Path folder) : folder_(std::move(folder)) {
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder_.empty() ? "." : folder_, ignored))
    files_.emplace(lower_case(entry.path().filename()), folder_ / entry.path().filename());
}

std::optional<Path> FolderListing::find(const std::string& name) const {
  std::optional<Path> found;
  for (auto [entry, end] = files_.equal_range(lower_case(name)); entry != end; ++entry) {
    if (entry->second.filename() == name) return entry->second;
    if (!found || entry->second < *found) found = entry->second;
  }
  return found;
}

std::string FrameNames::of(Index view) const {
  return fmt::format("{}{:0{}}.tif", prefix, first + view, digits);
}

Scan with_frames(Scan scan, const ScannerHeader& header, const FolderListing& folder,
                 const FrameNames& names, const Shape& detector, const ScanOptions& options) {
  const Index views = std::ssize(scan.degrees);
  const std::string name = header.path().string();
  std::vector<Path> files;
  for (Index view = 0; view < views; ++view) {
    std::optional<Path> file = folder.find(names.of(view));
    if (!file) file = folder.find(names.of(view) + "f");
    if (!file) {
      throw InputError(fmt::format(
          "{} describes a {} scan of {} views of {} pixels, with {}, but its frame {} is "
          "missing.\nPut all its frames there, up to {}.",
          name, scan.format, views, describe_shape(detector), describe_lengths(scan.stated),
          (folder.folder() / names.of(view)).string(), names.of(views - 1)));
    }
    files.push_back(*file);
  }
  scan.format += ", with frames like " + files[0].filename().string();
  const Source frames = io::open_tiff_list(name, files);
  if (frames->shape() != Shape{views, detector[0], detector[1]}) {
    throw InputError(fmt::format(
        "{} describes {} views of {} pixels, but its frames are {}.\nIf they were cropped or "
        "binned since, {}.",
        name, views, describe_shape(detector), describe_shape(frames->shape()), without_header));
  }
  scan.projections = as_projections(frames, options.axes);
  settle_stated(scan, options);
  return scan;
}

std::vector<double> numbered_angles(const Path& file, const Texts& lines, AngleColumns columns,
                                    std::string_view separators, Index views) {
  std::map<double, double> by_number;  // a view that was taken again has its last angle
  for (std::size_t line = columns.first_line; line < lines.size(); ++line) {
    const Texts fields = split(lines[line], separators);
    if (trimmed(lines[line]).empty()) continue;
    const auto field = [&](std::size_t column) {
      const std::optional<double> value =
          column < fields.size() ? parse_number(trimmed(fields[column])) : std::nullopt;
      if (value && std::abs(*value) < largest_in_header) return *value;
      throw InputError(
          fmt::format("{}, line {}: this is no view's number and angle.\nCorrect it, with decimal "
                      "points, or give --angles.",
                      file.string(), line + 1));
    };
    by_number[field(columns.number)] = field(columns.angle);
  }
  std::vector<double> degrees;
  for (Index number = 1; number <= views; ++number) {
    const auto found = by_number.find(static_cast<double>(number));
    if (found == by_number.end()) {
      throw InputError(
          fmt::format("{} has no angle for view {} of {}.\nCopy it again, or give --angles.",
                      file.string(), number, views));
    }
    degrees.push_back(found->second);
  }
  return degrees;
}

}  // namespace ff::tomo
