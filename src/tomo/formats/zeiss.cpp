// Zeiss Xradia's .txrm and .xrm: a compound file with a little-endian stream for each value, each
// list and each frame. Its stage turns against our angles, so they are negated.
#include <fmt/format.h>

#include <cmath>

#include "src/io/ole/compound_file.hpp"
#include "src/io/raw/raw_array.hpp"
#include "src/tomo/formats/scan_formats.hpp"
#include "src/tomo/formats/stated.hpp"

namespace ff::tomo {
namespace {

class ZeissFile {
 public:
  explicit ZeissFile(const Path& path) : name_(path.string()), file_(path) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has(const std::string& stream) const { return file_.size_of(stream) > 0; }

  /// A list may be longer than the scan.
  [[nodiscard]] std::vector<double> floats(const std::string& stream, Index count) const {
    std::vector<double> values = numbers(stream, NumberType::Kind::real, count);
    for (const double value : values) {
      if (!(std::abs(value) < 1e9)) refuse_value(stream, value);
    }
    return values;
  }

  [[nodiscard]] Index integer(const std::string& stream) const {
    return static_cast<Index>(numbers(stream, NumberType::Kind::signed_integer, 1)[0]);
  }

  [[nodiscard]] Index count(const std::string& stream, Index most) const {
    const Index value = integer(stream);
    if (value >= 1 && value <= most) return value;
    throw InputError(
        fmt::format("{}: {} is {}, but should be from 1 to {}.\nThe file is probably damaged; copy "
                    "it again.",
                    name_, stream, value, most));
  }

  /// The streams as [frame, row, column]. `label` names them in messages.
  [[nodiscard]] Source frames(const std::string& label, Texts streams, const Shape& detector,
                              const std::string& type_stream) const {
    const Index code = integer(type_stream);
    if (code != 5 && code != 10) {
      throw InputError(
          fmt::format("{}: {} is {}, but only 5 (uint16) and 10 (float32) are read.\nExport the "
                      "frames as TIFF.",
                      name_, type_stream, code));
    }
    const NumberType type = code == 5 ? NumberType{NumberType::Kind::unsigned_integer, 2}
                                      : NumberType{NumberType::Kind::real, 4};
    const Shape shape{std::ssize(streams), detector[0], detector[1]};
    return io::open_raw(
        file_.joined(label, std::move(streams), element_count(detector) * type.bytes), shape, type,
        0);
  }

  [[noreturn]] void refuse_value(const std::string& stream, double value) const {
    io::refuse_damaged_bytes(name_, fmt::format("{} holds {:g}", stream, value));
  }

 private:
  [[nodiscard]] std::vector<double> numbers(const std::string& stream, NumberType::Kind kind,
                                            Index count) const {
    const NumberType type{kind, 4};
    const Index bytes = file_.size_of(stream).value_or(0);
    if (bytes < count * type.bytes) {
      io::refuse_damaged_bytes(name_, fmt::format("its stream {} has {} of {} value(s)", stream,
                                                  bytes / type.bytes, count));
    }
    return read_values<double>(
        *io::open_raw(file_.joined(name_, {stream}, bytes), {count}, type, 0), {{0, count}});
  }

  std::string name_;
  io::CompoundFile file_;
};

/// The mean over the views, in mm. The file's signs only say on which side of the axis it lies.
double zeiss_distance(const ZeissFile& file, const std::string& stream, Index views) {
  std::vector<double> distances = file.floats(stream, views);
  for (double& distance : distances) distance = std::abs(distance);
  const auto [least, most] = std::ranges::minmax(distances);
  if (most - least > 1e-3 * most) {
    throw InputError(
        fmt::format("{}: {} varies from {:g} to {:g} mm, but only a circle is read.\nExport the "
                    "frames as TIFF, and give --vectors.",
                    file.name(), stream, least, most));
  }
  return std::accumulate(distances.begin(), distances.end(), 0.0) / static_cast<double>(views);
}

/// The file holds the moves that would bring each picture back.
std::vector<double> zeiss_shifts(const ZeissFile& file, Index views) {
  std::vector<double> shifts(2 * views);
  for (const auto& [axis, stream] :
       {std::pair{0, "Alignment/Y-Shifts"}, {1, "Alignment/X-Shifts"}}) {
    if (!file.has(stream)) continue;
    const std::vector<double> moves = file.floats(stream, views);
    for (Index view = 0; view < views; ++view) shifts[2 * view + axis] = -moves[view];
  }
  if (std::ranges::count(shifts, 0.0) == 2 * views) shifts.clear();
  return shifts;
}

Stated zeiss_geometry(const ZeissFile& file, Index views) {
  Stated stated;
  if (file.integer("ImageInfo/XrayGeometry") == 1) {
    stated.source_distance = zeiss_distance(file, "ImageInfo/StoRADistance", views);
    stated.detector_distance = zeiss_distance(file, "ImageInfo/DtoRADistance", views);
    if (*stated.source_distance < 1e-9)
      file.refuse_value("ImageInfo/StoRADistance", *stated.source_distance);
  }
  const double micrometres = file.floats("ImageInfo/PixelSize", 1)[0];  // at the sample
  if (micrometres < 1e-9) file.refuse_value("ImageInfo/PixelSize", micrometres);
  stated.pixel.assign(2, magnification(stated) * 1e-3 * micrometres);
  stated.shifts = zeiss_shifts(file, views);
  return stated;
}

}  // namespace

Scan open_zeiss(const Path& path, const ScanOptions& options) {
  const ZeissFile file(path);
  const Index views = file.count("ImageInfo/NoOfImages", most_views);
  const Shape detector{file.count("ImageInfo/ImageHeight", longest_side),
                       file.count("ImageInfo/ImageWidth", longest_side)};
  Scan scan;
  scan.format = "Zeiss Xradia";
  scan.degrees = file.floats("ImageInfo/Angles", views);
  for (double& angle : scan.degrees) angle = 0 - angle;  // 0 stays 0, and is not printed as -0
  scan.angle_source = "ImageInfo/Angles";
  scan.stated = zeiss_geometry(file, views);

  constexpr Index frames_per_storage = 100;
  Texts streams;
  for (Index frame = 1; frame <= views; ++frame)
    streams.push_back(
        fmt::format("ImageData{}/Image{}", ceil_div(frame, frames_per_storage), frame));
  scan.projections = as_projections(
      file.frames(file.name(), std::move(streams), detector, "ImageInfo/DataType"), options.axes);
  if (file.has("ReferenceData/Image")) {
    scan.flats = as_frames(file.frames("the flat in " + file.name(), {"ReferenceData/Image"},
                                       detector, "ReferenceData/DataType"),
                           *scan.projections, options.axes);
  }
  settle_stated(scan, options);
  return scan;
}

}  // namespace ff::tomo
