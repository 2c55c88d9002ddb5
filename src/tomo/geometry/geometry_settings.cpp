#include "src/tomo/geometry/geometry_settings.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "src/core/arrays/in_memory.hpp"
#include "src/tomo/geometry/extents.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"
#include "src/tomo/geometry/shifts.hpp"

namespace ff::tomo {
namespace {

constexpr double shortest_length = 1e-15;
constexpr double longest_length = 1e15;

/// From Z,Y,X, or one number for all.
Vector3 vector_of(const std::vector<double>& list) {
  return {list.back(), list[list.size() / 2], list.front()};
}

}  // namespace

void declare_frames(Options& options, Shape& detector, std::optional<Index>& views,
                    const std::string& usual_views) {
  options.heading("Geometry");
  options
      .add("detector", detector,
           "The detector's size in pixels (default: it sees the whole volume)")
      .shown_as("ROWS,COLUMNS")
      .length({2})
      .within(1, longest_side);
  options
      .add("views", views,
           "How many even steps over --angle-range, or else over 180 degrees, or 360 for a cone or "
           "laminography (default: " +
               usual_views + ")")
      .within(1, most_views);
}

void BeamSettings::declare(Options& options) {
  options.heading("Geometry");
  options.add(
      "beam", shape,
      Choices<BeamShape>{
          {"parallel", BeamShape::parallel}, {"cone", BeamShape::cone}, {"fan", BeamShape::fan}},
      "The beam's shape; a fan has one row (default: cone with distances, else parallel)");
  options
      .add("source-distance", source_distance,
           "From a cone's source to the axis, in the pixel's unit")
      .within(shortest_length, longest_length);
  options
      .add("detector-distance", detector_distance,
           "From the axis to the detector, in the pixel's unit")
      .within(0, longest_length);
  options
      .add("laminography", laminography,
           "The rays' angle out of the plane of rotation, in degrees (default: 0)")
      .within(-89, 89);
}

void GeometrySettings::declare(Options& options, const std::string& usual_center) {
  options.heading("Geometry");
  options
      .add(
          "center", center,
          "The column onto which the axis projects, counted from 0 (default: " + usual_center + ")")
      .within(-longest_side, 2 * longest_side);
  options
      .add("center-row", center_row, "The row onto which the origin projects (default: the middle)")
      .within(-longest_side, 2 * longest_side);
  beam.declare(options);
  options
      .add("detector-tilt", tilt,
           "The detector's turns about the centre, in degrees (default: 0, or the roll that a "
           "search finds)")
      .shown_as("ROLL[,PITCH,YAW]")
      .length({1, 3})
      .within(-180, 180);
  options
      .add("helix", helix,
           "How far source and detector rise in each turn, in the pixel's unit (default: 0)")
      .within(-longest_length, longest_length);
  options.add("pixel", pixel, "The detector pixel's sides, in any unit of length (default: 1)")
      .shown_as("S|V,U")
      .length({1, 2})
      .within(shortest_length, longest_length);
  options
      .add("voxel", voxel,
           "The voxel's sides, in the pixel's unit (default: pixel / magnification; 1 with "
           "--vectors)")
      .shown_as("S|Z,Y,X")
      .length({1, 3})
      .within(shortest_length, longest_length);
  options
      .add("volume-center", volume_center,
           "The volume's middle, in the pixel's unit (default: the origin, or the height that the "
           "detector sees)")
      .shown_as("Z,Y,X")
      .length({3})
      .within(-longest_length, longest_length);
  options
      .add("supersample", supersample,
           "Rays per side of a pixel, and points per side of a voxel (default: 1)")
      .shown_as("S|PIXEL,VOXEL")
      .length({1, 2})
      .within(1, 16);
}

void GeometrySettings::adopt(const Scan& scan, const Log& log) {
  if (vectors) return;
  const Stated& stated = scan.stated;
  const bool own_unit =
      stated.pixel_needs_distances &&
      (beam.shape == BeamShape::parallel || (beam.source_distance && beam.detector_distance));
  if (!stated.pixel.empty() && (!own_unit || pixel == stated.pixel)) {
    if (pixel.empty()) pixel = stated.pixel;
    unit = "mm";
    if (beam.shape != BeamShape::parallel) {
      if (!beam.source_distance) beam.source_distance = stated.source_distance;
      if (!beam.detector_distance) beam.detector_distance = stated.detector_distance;
    }
    log.note("lengths in mm: pixels of {:g}{}", fmt::join(pixel, " x "),
             beam.source_distance && beam.detector_distance
                 ? fmt::format(", the source {:g} before the axis and the detector {:g} behind it",
                               *beam.source_distance, *beam.detector_distance)
                 : "");
  }
  if (!center_row) center_row = stated.center_row;
  if (shifts || stated.shifts.empty()) return;
  log.note("the views are shifted as {} records; --shifts gives others", scan.name);
  shifts_are_stated = true;
  shifts =
      table_source("the shifts in " + scan.name, stated.shifts, {std::ssize(stated.shifts) / 2, 2});
}

void GeometrySettings::check(const AngleSettings& angles, const Log& log) const {
  const bool distances = beam.source_distance || beam.detector_distance;
  if (vectors) {
    refuse_rivals({{"vectors", true}, {"helix", helix.has_value()}}, "the source's path");
    if (angles.given() || center || !pixel.empty()) {
      throw InputError(
          "--vectors already gives the angles, the centre and the pixel size.\nDrop "
          "--angles, --angle-range, --center and --pixel.");
    }
    if (!distances && !beam.laminography && !center_row && tilt.empty()) return;
    throw InputError(
        "--vectors already places the source and the detector.\nDrop --source-distance, "
        "--detector-distance, --laminography, --center-row and --detector-tilt.");
  }
  if (!beam.diverges()) {
    return refuse_idle({{"source-distance", beam.source_distance.has_value()},
                        {"detector-distance", beam.detector_distance.has_value()}},
                       "on a parallel beam", "use --beam cone");
  }
  if (!beam.source_distance || !beam.detector_distance) {
    throw InputError(
        "a cone or a fan needs its distances.\nGive --source-distance (source to axis) and "
        "--detector-distance (axis to detector), or --vectors.");
  }
  if (pixel.empty()) log.warn("with no --pixel, the distances count in pixels");
}

std::vector<ViewVectors> GeometrySettings::listed_views() const {
  std::vector<ViewVectors> views = read_vectors(*vectors);
  if (beam.shape || length(views.at(0).ray) <= 2) return views;
  throw InputError(
      fmt::format("{}: the first vector is {:g} long, like a cone beam's source position.\nAdd "
                  "--beam cone, or if it is a ray's direction --beam parallel.",
                  vectors->name(), length(views[0].ray)));
}

std::vector<ViewVectors> GeometrySettings::views_for(const std::vector<double>& degrees,
                                                     const Shape& detector,
                                                     const Window& window) const {
  std::vector<double> turns = tilt;
  turns.resize(3);
  std::vector<ViewVectors> views = circular_views(
      turned(degrees), pixel_size(),
      center.value_or(middle_of(detector[1])) - middle_of(detector[1]),
      {beam.source_distance.value_or(0), beam.detector_distance.value_or(0),
       beam.laminography.value_or(0), center_row_on(detector[0], window) - middle_of(detector[0]),
       turns[0], turns[1], turns[2]});
  for (std::size_t view = 0; helix && view < views.size(); ++view) {
    const double from_middle = degrees[view] - (degrees.front() + degrees.back()) / 2;
    const double rise =
        *helix * (degrees.back() < degrees.front() ? -from_middle : from_middle) / 360;
    views[view].middle.z += rise;
    if (beam.diverges()) views[view].ray.z += rise;
  }
  return views;
}

std::vector<double> GeometrySettings::turned(std::vector<double> degrees) const {
  for (double& angle : degrees) angle = direction == -1 ? 0 - angle : angle;
  return degrees;
}

double GeometrySettings::center_row_on(Index rows, const Window& window) const {
  if (center_row) return *center_row;
  return beam.shape == BeamShape::fan
             ? static_cast<double>(window.rows.begin) + middle_of(window.bin_rows)
             : middle_of(rows);
}

ScanGeometry GeometrySettings::describe(const std::vector<double>& degrees, const Shape& detector,
                                        const Window& window) {
  if (beam.shape == BeamShape::fan && window.height() > 1) {
    throw InputError(fmt::format(
        "a fan has one detector row, and here are {}.\nUse --beam cone, or take one row.",
        window.height()));
  }
  Geometry whole{{1, 1, 1},
                 {1, 1, 1},
                 detector[0],
                 detector[1],
                 vectors ? listed_views() : views_for(degrees, detector, window),
                 beam.diverges() ? Beam::cone : Beam::parallel};
  beam.shape = beam.shape.value_or(beam.diverges() ? BeamShape::cone : BeamShape::parallel);
  check_views(whole, source());

  const double width = static_cast<double>(window.bin_columns) * pixel_size().width;
  const double height = static_cast<double>(window.bin_rows) * pixel_size().height;
  const double shrink =
      beam.source_distance ? 1 + beam.detector_distance.value_or(0) / *beam.source_distance : 1;
  whole.voxel = voxel.empty() ? 1 / shrink * Vector3{width, width, height} : vector_of(voxel);
  if (!volume_center.empty()) {
    whole.center = vector_of(volume_center);
  } else if (window.height() * window.bin_rows < whole.rows) {
    whole.center.z = height_of_middle_row(seen_through(window, whole)) -
                     (window.rows.size() == whole.rows ? height_of_middle_row(whole) : 0);
  }
  if (!supersample.empty()) {
    whole.pixel_samples = static_cast<int>(supersample.front());
    whole.voxel_samples = static_cast<int>(supersample.back());
  }
  if (shifts) apply_shifts(*shifts, whole.views);
  return {whole.views, whole.columns, seen_through(window, whole)};
}

ScanGeometry GeometrySettings::around(const Shape& volume, const std::vector<double>& degrees,
                                      Shape& detector) {
  const auto seen_by = [&](GeometrySettings& settings, const Shape& size) {
    ScanGeometry geometry = settings.describe(degrees, size, {{0, size[0]}, {0, size[1]}});
    geometry.used.volume = volume;
    return geometry;
  };
  if (detector.empty()) {
    // The centres count from the first pixel, which depends on the size that is sought.
    // Supersampling must not affect that size.
    GeometrySettings centred = *this;
    centred.center = centred.center_row = std::nullopt;
    centred.supersample.clear();
    centred.helix.reset();
    detector = detector_seeing(seen_by(centred, {1, 1}).used);
    if (beam.shape == BeamShape::fan) detector[0] = 1;
  }
  ScanGeometry geometry = seen_by(*this, detector);
  check_volume(geometry.used, source());
  check_cone_angle(geometry.used, source());
  return geometry;
}

std::string GeometrySettings::source() const {
  if (vectors) return vectors->name();
  const bool plain = beam.level() && tilt.empty() && volume_center.empty() && !center_row && !helix;
  return plain ? "--voxel, --pixel and --center" : "the geometry's options";
}

}  // namespace ff::tomo
