// The lengths and directions of a NeXus scan.
#include <fmt/format.h>

#include <cmath>

#include "src/core/arrays/rearranged.hpp"
#include "src/core/length.hpp"
#include "src/tomo/formats/nexus.hpp"
#include "src/tomo/formats/stated.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

/// The letters of a right-handed frame's axes.
struct Axes {
  char left;  ///< as seen from the source
  char up;
  char beam;
};

/// NeXus's frame is McStas's. The ESRF's files, which image_key_control gives away, had their own
/// before their version 2.
Axes axes_of(const io::Hdf5File& file, const NexusLayout& layout) {
  const std::optional<std::string> named = file.attribute(layout.entry, "NeXus_Coordinate_System");
  const std::optional<double> version =
      parse_number(file.attribute(layout.entry, "version").value_or(""));
  const bool esrf =
      named ? lower_case(*named) == "esrf"
            : version && *version < 2 && file.has(layout.detector + "/image_key_control");
  return esrf ? Axes{'y', 'z', 'x'} : Axes{'x', 'y', 'z'};
}

std::optional<double> millimetres_per(const std::string& unit) {
  const std::optional<double> metres = parse_length(recorded_length_text(1, unit), unit);
  return metres ? std::optional(*metres / 1e-3) : std::nullopt;
}

std::optional<double> in_millimetres(const std::optional<Recorded>& length) {
  const std::optional<double> unit = length ? millimetres_per(length->units) : std::nullopt;
  return unit ? std::optional(length->value * *unit) : std::nullopt;
}

/// With a `sign` of -1, negative numbers count by their size.
std::optional<Recorded> recorded_in(const io::Hdf5File& file, const std::string& dataset,
                                    int sign = 1) {
  const std::optional<double> value = parse_number(file.text(dataset).value_or(""));
  if (!value || !std::isfinite(*value) || *value == 0 || (sign > 0 && *value < 0))
    return std::nullopt;
  return Recorded{std::abs(*value), file.attribute(dataset, "units").value_or("")};
}

/// `pixel` is in mm, or empty if it is not known.
void state_cone(const io::Hdf5File& file, const std::string& entry,
                const std::vector<double>& pixel, Scan& scan) {
  // A synchrotron's source is so far away that its beam counts as parallel.
  constexpr double least_magnification = 1.01;
  const std::optional<Recorded> source =
      recorded_in(file, entry + "/instrument/source/distance", -1);
  if (!source || !scan.distance) return;
  const std::optional<double> before = in_millimetres(source);
  const std::optional<double> behind = in_millimetres(scan.distance);
  const double ratio = before && behind ? *behind / *before : scan.distance->value / source->value;
  if (1 + ratio <= least_magnification) return;
  if (!before || !behind || pixel.empty()) {
    return warn_once(fmt::format(
        "{} has the distances of a cone, but they or the pixel size lack a value or a unit, so "
        "they are not applied; give --source-distance, --detector-distance and --pixel",
        file.path().string()));
  }
  scan.stated.source_distance = before;
  scan.stated.detector_distance = behind;
  scan.stated.pixel = pixel;
  scan.stated.pixel_needs_distances = true;
}

struct Translation {
  std::string name;
  std::string units;
  std::vector<double> from_mean;  ///< for each view
  double span;
};

/// Nothing where the dataset is absent, unset, or the same for all views.
std::optional<Translation> varying_translation(const io::Hdf5File& file, const std::string& dataset,
                                               const FrameKinds& kinds) {
  if (file.size_of(dataset) < 2 || !file.has_values(dataset)) return std::nullopt;
  Source list = file.array(dataset);
  if (list->shape() != Shape{std::ssize(kinds.projections)}) {
    require_frame_count(*list, kinds.total);
    if (list->shape().size() > 1) return std::nullopt;
    list = select_frames(list, kinds.projections);
  }
  std::vector<double> places = read_values<double>(*list, whole_box(list->shape()));
  const Index unset = std::ranges::count_if(places, [](double at) { return !std::isfinite(at); });
  if (unset == std::ssize(places)) return std::nullopt;
  if (unset > 0) {
    throw InputError(fmt::format("{} is not finite for {} view(s).\nCorrect it, or give --shifts.",
                                 list->name(), unset));
  }
  const auto [least, most] = std::ranges::minmax(places);
  if (most - least <= 1e-6 * std::abs(most)) return std::nullopt;
  const double mean =
      std::accumulate(places.begin(), places.end(), 0.0) / static_cast<double>(places.size());
  for (double& place : places) place -= mean;
  return Translation{list->name(), file.attribute(dataset, "units").value_or(""), std::move(places),
                     most - least};
}

/// How far the picture moves, in pixels, for one of the translation's units. `pixel` is the
/// pixel's side at the sample, in mm.
double pixels_per_unit(const Translation& moves, std::optional<double> pixel) {
  if (const std::string unit = lower_case(moves.units); unit == "px" || unit.starts_with("pixel"))
    return 1;
  const std::optional<double> unit = millimetres_per(moves.units);
  if (unit && pixel) return *unit / *pixel;
  throw InputError(fmt::format(
      "{} varies by {:g} between the views, but {}.\nAdd that to the file, or give --shifts.",
      moves.name, moves.span,
      unit ? "the detector has no x_pixel_size with units" : "has no units of length"));
}

/// A positive rotation_angle, about the upward axis, carries a point behind it to the left, and our
/// positive angles carry it towards higher columns. So columns count to the left, and rows
/// downwards, unless they are flipped.
void state_shifts(const io::Hdf5File& file, const std::string& sample, const Axes& axes,
                  const FrameKinds& kinds, const std::vector<double>& pixel, Scan& scan) {
  const auto translation = [&](char axis) {
    return varying_translation(file, fmt::format("{}/{}_translation", sample, axis), kinds);
  };
  constexpr double encoder_noise = 0.1;  // pixels
  const auto at_sample = [&](int axis) {
    return pixel.empty() ? std::nullopt : std::optional(pixel[axis] / magnification(scan.stated));
  };
  const Flips flips = scan.stated.flips;
  for (const auto& [axis, name, sign] :
       {std::tuple{0, axes.up, flips.rows ? 1 : -1}, {1, axes.left, flips.columns ? -1 : 1}}) {
    const std::optional<Translation> moves = translation(name);
    const double scale = moves ? pixels_per_unit(*moves, at_sample(axis)) : 0;
    if (!moves || scale * moves->span < encoder_noise) continue;
    scan.stated.shifts.resize(2 * moves->from_mean.size());
    for (std::size_t view = 0; view < moves->from_mean.size(); ++view)
      scan.stated.shifts[2 * view + axis] = sign * scale * moves->from_mean[view];
    warn_once(
        fmt::format("{} moves the picture by {:.3g} pixels, and is taken to grow towards {} {}; if "
                    "edges are doubled, give --shifts",
                    moves->name, scale * moves->span, sign > 0 ? "higher" : "lower",
                    axis == 0 ? "rows" : "columns"));
  }
  const std::optional<Translation> along = translation(axes.beam);
  if (!along || pixels_per_unit(*along, at_sample(0)) * along->span < encoder_noise) return;
  warn_once(
      fmt::format("{} varies by {:g} {}, but that is along the beam, so it is not applied; "
                  "give --shifts if it is upright here",
                  along->name, along->span, along->units));
}

double degrees_in(const io::Hdf5File& file, const std::string& dataset) {
  const double angle = parse_number(file.text(dataset).value_or("")).value_or(0);
  const bool radians = lower_case(file.attribute(dataset, "units").value_or("")).starts_with("rad");
  return radians ? angle / radians_per_degree : angle;
}

void warn_of_turn(const io::Hdf5File& file, const std::string& dataset) {
  warn_once(fmt::format(
      "{}:{} turns the detector by {:g} degrees, but only half turns in rx, ry and rz are applied",
      file.path().string(), dataset, degrees_in(file, dataset)));
}

/// NeXus leaves the names of a detector's `transformations` to the writer.
void warn_of_other_turns(const io::Hdf5File& file, const std::string& detector) {
  for (const std::string& dataset : file.members(detector + "/transformations")) {
    if (dataset.ends_with("/rx") || dataset.ends_with("/ry") || dataset.ends_with("/rz")) continue;
    if (lower_case(file.attribute(dataset, "transformation_type").value_or("")) == "rotation" &&
        std::abs(std::remainder(degrees_in(file, dataset), 360)) >= 0.01)
      warn_of_turn(file, dataset);
  }
}

/// Whether the detector's `transformations` turn it by half a turn about that axis.
bool is_turned_over(const io::Hdf5File& file, const std::string& detector, char axis) {
  const std::string dataset = fmt::format("{}/transformations/r{}", detector, axis);
  const double degrees = degrees_in(file, dataset);
  if (std::abs(std::remainder(degrees, 180)) < 0.01)
    return std::abs(std::remainder(degrees, 360)) > 90;
  warn_of_turn(file, dataset);
  return false;
}

Flips stated_flips(const io::Hdf5File& file, const std::string& detector, const Axes& axes) {
  const auto is_set = [&](const char* flag) {
    const std::string value = lower_case(file.text(detector + flag).value_or(""));
    return value == "1" || value == "true";
  };
  warn_of_other_turns(file, detector);
  const bool both = is_turned_over(file, detector, axes.beam);
  return {(is_turned_over(file, detector, axes.left) || is_set("/y_flipped")) != both,
          (is_turned_over(file, detector, axes.up) || is_set("/x_flipped")) != both};
}

}  // namespace

void read_nexus_geometry(const io::Hdf5File& file, const NexusLayout& layout,
                         const FrameKinds& kinds, const ScanOptions& options, Scan& scan) {
  const std::optional<Recorded> width = recorded_in(file, layout.detector + "/x_pixel_size");
  std::optional<Recorded> height = recorded_in(file, layout.detector + "/y_pixel_size");
  if (!height) height = width;
  scan.pixel_size = swaps_rows_and_columns(options.axes) ? height : width;
  scan.distance = recorded_in(file, layout.detector + "/distance");
  scan.energy = recorded_in(file, layout.entry + "/instrument/beam/incident_energy");

  std::vector<double> pixel;
  if (in_millimetres(width) && in_millimetres(height))
    pixel = {*in_millimetres(height), *in_millimetres(width)};
  state_cone(file, layout.entry, pixel, scan);

  const Axes axes = axes_of(file, layout);
  if (options.read_headers) scan.stated.flips = stated_flips(file, layout.detector, axes);
  if (options.read_shifts) state_shifts(file, layout.entry + "/sample", axes, kinds, pixel, scan);
  settle_stated(scan, options);
}

}  // namespace ff::tomo
