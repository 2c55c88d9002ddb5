#include "src/emc/detector.hpp"

#include <fmt/format.h>

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::emc {
namespace {

constexpr std::array column_names{"/qx", "/qy", "/qz", "/corr", "/mask"};
constexpr auto detector_columns = static_cast<Index>(column_names.size());

double length_of(const DetectorPixel& pixel) {
  return std::hypot(pixel.q[0], pixel.q[1], pixel.q[2]);
}

std::vector<double> pixel_values(const io::ArraySource& array, Index per_pixel) {
  if (element_count(array.shape()) > most_pixels * per_pixel) {
    throw InputError(
        fmt::format("{} is {}, over the limit of {} pixels.\nBin or crop the detector.",
                    array.name(), io::describe(array.shape()), most_pixels));
  }
  return io::read_values<double>(array, whole_box(array.shape()));
}

/// Returns the table [pixel, column].
std::vector<double> read_hdf5_detector(const io::Hdf5File& file, Detector& detector) {
  std::vector<double> table;
  for (std::size_t column = 0; column < column_names.size(); ++column) {
    const std::vector<double> values = pixel_values(*file.array(column_names[column]), 1);
    if (column == 0) table.resize(values.size() * column_names.size());
    if (values.size() * column_names.size() != table.size()) {
      throw InputError(fmt::format(
          "{}: {} has {} values, but /qx has {}.\nMake the detector again.", detector.name,
          column_names[column], values.size(), table.size() / column_names.size()));
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      table[i * column_names.size() + column] = values[i];
  }
  const auto scalar = [&](const char* name) {
    return file.has(name) ? pixel_values(*file.array(name), 1)[0] : 0;
  };
  detector.distance = scalar("/detd");
  detector.ewald_radius = scalar("/ewald_rad");
  detector.wavelength = scalar("/wavelength");
  return table;
}

std::vector<double> read_text_detector(const io::Path& path, Detector& detector) {
  const auto [heading, rows] = io::open_counted_table(path);
  if (rows->shape().size() != 2 || rows->shape()[1] != detector_columns) {
    throw InputError(fmt::format(
        "{} is a table of {}, not a detector.\nGive each pixel a line: qx qy qz corr mask.",
        detector.name, io::describe(rows->shape())));
  }
  io::check_column_names(*rows, "xyz", "qx, qy, qz, corr, mask");
  if (heading.size() >= 3) {
    detector.distance = heading[1];
    detector.ewald_radius = heading[2];
  }
  return pixel_values(*rows, detector_columns);
}

DetectorPixel checked_pixel(const std::string& name, Index number, const double* row) {
  const double mask = row[4];
  if (mask != 0 && mask != 1 && mask != 2) {
    throw InputError(
        fmt::format("{}: pixel {} has the mask {}.\nUse 0 for good pixels, 1 for those that are "
                    "only merged, and 2 for bad ones.",
                    name, number, mask));
  }
  const DetectorPixel pixel{{row[0], row[1], row[2]}, row[3], static_cast<Mask>(mask)};
  if (std::isfinite(length_of(pixel) + pixel.correction) && pixel.correction >= 0) return pixel;
  if (pixel.mask == Mask::ignored) return {{}, 0, Mask::ignored};
  throw InputError(fmt::format(
      "{}: pixel {} has q = ({}, {}, {}) and the correction {}.\nCorrect it, or give it mask 2.",
      name, number, row[0], row[1], row[2], row[3]));
}

void normalize_corrections(Detector& detector) {
  double sum = 0;
  for (const DetectorPixel& pixel : detector.pixels) sum += pixel.correction;
  if (sum == 0) return;
  const double mean = sum / static_cast<double>(detector.pixels.size());
  for (DetectorPixel& pixel : detector.pixels) pixel.correction /= mean;
}

}  // namespace

Index Detector::count(Mask mask) const {
  return std::count_if(pixels.begin(), pixels.end(),
                       [&](const DetectorPixel& pixel) { return pixel.mask == mask; });
}

double Detector::reach(Mask worst) const {
  double longest = 0;
  for (const DetectorPixel& pixel : pixels) {
    if (pixel.mask <= worst) longest = std::max(longest, length_of(pixel));
  }
  return longest;
}

Index Detector::trust_within(double radius) {
  const Index before = count(Mask::good);
  for (DetectorPixel& pixel : pixels) {
    if (pixel.mask == Mask::good && length_of(pixel) > radius) pixel.mask = Mask::merged;
  }
  return before - count(Mask::good);
}

void Detector::flatten() {
  for (auto& [q, correction, mask] : pixels) {
    const double height = ewald_radius - std::abs(q[2]);
    const double stretch = distance > 0 && height > 0 ? distance / height : 1;
    q = {q[0] * stretch, q[1] * stretch, 0};
  }
  if (distance > 0 && ewald_radius > 0) ewald_radius = distance;
}

void Detector::simplify() {
  for (DetectorPixel& pixel : pixels) {
    pixel.correction = 1;
    if (pixel.mask == Mask::merged) pixel.mask = Mask::ignored;
  }
}

Detector read_detector(const io::Path& path) {
  io::require_file(path);
  Detector detector{path.string(), {}};
  const std::vector<double> table = io::is_hdf5(path)
                                        ? read_hdf5_detector(io::Hdf5File(path), detector)
                                        : read_text_detector(path, detector);
  Index blind = 0;
  for (Index number = 0; number * detector_columns < std::ssize(table); ++number) {
    DetectorPixel pixel = checked_pixel(detector.name, number, &table[number * detector_columns]);
    if (pixel.correction == 0 && std::exchange(pixel.mask, Mask::ignored) != Mask::ignored) ++blind;
    detector.pixels.push_back(pixel);
  }
  if (blind > 0) {
    io::input_log().warn(fmt::format("{} pixel(s) of {} have a correction of 0, and are ignored",
                                     blind, detector.name));
  }
  normalize_corrections(detector);
  return detector;
}

bool holds_detector(const io::Path& path) {
  return io::is_hdf5(path) && io::Hdf5File(path).has(column_names[0]);
}

void write_detector(io::ResultFile& file, const Detector& detector) {
  const Shape shape{std::ssize(detector.pixels)};
  std::array<std::vector<double>, 4> columns;
  std::vector<std::int32_t> masks;
  for (const auto& [q, correction, mask] : detector.pixels) {
    for (std::size_t axis = 0; axis < q.size(); ++axis) columns[axis].push_back(q[axis]);
    columns.back().push_back(correction);
    masks.push_back(static_cast<std::int32_t>(mask));
  }
  for (std::size_t column = 0; column < columns.size(); ++column) {
    file.write_table(column_names[column], shape, columns[column], {{"axes", "pixel"}});
  }
  file.write_whole<std::int32_t>(column_names.back(), shape, view_of(masks), {{"axes", "pixel"}});
  file.write_table("/detd", {}, {detector.distance}, {{"units", "pixel"}});
  file.write_table("/ewald_rad", {}, {detector.ewald_radius}, {{"units", "voxel"}});
  if (detector.wavelength > 0) {
    file.write_table("/wavelength", {}, {detector.wavelength}, {{"units", "angstrom"}});
  }
}

Detector detector_of(const Panel& panel) {
  Detector detector{"the detector", {}, panel.distance, panel.ewald_radius};
  const auto span = [&](std::size_t axis) {
    return std::max(panel.beam[axis],
                    static_cast<double>(panel.shape[axis] - 1) - panel.beam[axis]);
  };
  const double circle = std::min(span(0) * panel.pixel_height, span(1));
  for (Index pixel = 0; pixel < element_count(panel.shape); ++pixel) {
    const auto [row, column] = std::div(pixel, panel.shape[1]);
    double x = (static_cast<double>(row) - panel.beam[0]) * panel.pixel_height;
    double y = static_cast<double>(column) - panel.beam[1];
    if (panel.x_along_rows) std::swap(x, y);
    const double radius = std::hypot(x, y);
    const double path = std::hypot(radius, panel.distance);
    double lost = radius * radius / 2;
    if (panel.polarization != Polarization::none) {
      lost = panel.polarization == Polarization::x ? x * x : y * y;
    }
    Mask mask = radius > circle ? Mask::merged : Mask::good;
    if (radius < panel.stop_radius) mask = Mask::ignored;
    const double scale = panel.ewald_radius / path;
    detector.pixels.push_back({{scale * x, scale * y, scale * (panel.distance - path)},
                               (1 - lost / (path * path)) * std::pow(panel.distance / path, 3),
                               mask});
  }
  normalize_corrections(detector);
  return detector;
}

PixelSet::PixelSet(const Detector& detector)
    : good(detector.count(Mask::good)), places(detector.pixels.size(), absent) {
  if (good == 0) {
    throw InputError(
        fmt::format("{} has no good pixel to orient frames by.\nGood pixels have mask 0, and lie "
                    "within any radius or size that is given.",
                    detector.name));
  }
  for (const Mask kind : {Mask::good, Mask::merged}) {
    for (std::size_t number = 0; number < places.size(); ++number) {
      const auto& [q, correction, mask] = detector.pixels[number];
      if (mask != kind) continue;
      places[number] = static_cast<int>(pixels.size());
      pixels.push_back(
          {{static_cast<float>(q[0]), static_cast<float>(q[1]), static_cast<float>(q[2])},
           static_cast<float>(correction)});
    }
  }
}

}  // namespace ff::emc
