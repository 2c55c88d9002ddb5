#include "src/mri/scan/trajectory_units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace ff::mri {
namespace {

using std::numbers::pi;

/// Rounding lets stored trajectories pass the edge of k-space by up to this factor.
constexpr double most_fill = 1.001;

Reading per_field_of_view(const Shape& pixels) {
  const auto inverse = [&](int axis) { return 1 / static_cast<double>(pixels[axis]); };
  return {Units::cycles_per_fov, {inverse(0), inverse(1), inverse(2)}};
}

/// The fraction of k-space's width that a trajectory spans along its fullest axis. z counts only if
/// `with_z`.
double fill_of(const Reach& reach, const Reading& reading, bool with_z = false) {
  const auto along = [&](std::size_t axis) {
    return 2 * reach.along.at(axis) * reading.scale.at(axis);
  };
  return std::max({with_z ? along(0) : 0, along(1), along(2)});
}

std::vector<Reading> readings_for(const Reach& reach, const std::optional<HeaderPixels>& pixels,
                                  const Shape& shape) {
  constexpr double radian = 1 / (2 * pi);
  std::vector<Reading> readings{{Units::cycles_per_pixel, {1, 1, 1}},
                                {Units::radians, {radian, radian, radian}},
                                per_field_of_view(pixels ? pixels->matrix : shape)};
  if (!pixels) return readings;
  // Other fields of view than the encoded one count only where they fit closely.
  const Index wide = pixels->matrix[2];
  const Index narrow = pixels->recon_field[2];
  for (const Shape& other : {pixels->recon_field,
                             {pixels->matrix[0], wide, wide},
                             {wide, wide, wide},
                             {narrow, narrow, narrow}}) {
    if (fill_of(reach, per_field_of_view(other)) > 0.93)
      readings.push_back(per_field_of_view(other));
  }
  const auto [z, y, x] = pixels->encoded;
  if (y > 0 && x > 0) readings.push_back({Units::cycles_per_metre, {z / 1000, y / 1000, x / 1000}});
  return readings;
}

std::optional<Reading> fullest(const Reach& reach, const std::vector<Reading>& readings,
                               std::optional<Units> only) {
  const auto score = [&](const Reading& reading) {
    return std::inner_product(reach.along.begin(), reach.along.end(), reading.scale.begin(), 0.0);
  };
  std::optional<Reading> best;
  for (const Reading& reading : readings) {
    if ((only && reading.units != only) || fill_of(reach, reading, true) > most_fill) continue;
    if (!best || score(reading) > score(*best)) best = reading;
  }
  return best;
}

const std::string& name_of(Units units) {
  return unit_names().at(static_cast<std::size_t>(units)).first;
}

}  // namespace

const std::vector<std::pair<std::string, Units>>& unit_names() {
  static const std::vector<std::pair<std::string, Units>> names{
      {"cycles-per-pixel", Units::cycles_per_pixel},
      {"cycles-per-fov", Units::cycles_per_fov},
      {"radians", Units::radians},
      {"cycles-per-metre", Units::cycles_per_metre}};
  return names;
}

Shape filled_shape(const Reach& reach, std::optional<Units> stated) {
  const double most = reach.largest();
  if (stated.value_or(Units::cycles_per_fov) != Units::cycles_per_fov || most <= pi * most_fill) {
    throw InputError(
        fmt::format("{} reaches |k| = {:.4g}, which does not tell the image's size.\nGive --shape "
                    "Y,X or Z,Y,X.",
                    reach.name, most));
  }
  Shape shape;
  for (const double along : reach.along) {
    // A few spokes need not come near the end of every axis.
    const double half = std::ceil((along > 0.95 * most ? most : along) * (1 - 1e-5));
    shape.push_back(std::lround(std::clamp(2 * half, 1.0, 1e9)));
  }
  return shape;
}

Reading choose_reading(const Reach& reach, std::optional<Units> stated,
                       const std::optional<HeaderPixels>& pixels, const Shape& shape) {
  if (stated == Units::cycles_per_metre && (!pixels || pixels->encoded[2] == 0)) {
    throw InputError(
        fmt::format("{} comes with no field of view, which cycles-per-metre needs.\nConvert it to "
                    "another unit.",
                    reach.name));
  }
  const std::vector<Reading> readings = readings_for(reach, pixels, shape);
  std::optional<Reading> guess = fullest(reach, readings, std::nullopt);
  // Beyond pi and without a header only one unit is left, and zero-filling explains a poor fill.
  const bool alone = reach.largest() > pi * most_fill && !pixels;
  if (guess && reach.largest() > 0 && fill_of(reach, *guess) < (alone ? 0.2 : 0.85)) guess.reset();
  const std::optional<Reading> chosen = stated ? fullest(reach, readings, stated) : guess;
  if (chosen && (!guess || fill_of(reach, *chosen) >= fill_of(reach, *guess) / 4)) return *chosen;

  const std::string finding =
      fmt::format("{} reaches |kx|, |ky|, |kz| = {:.5g}, {:.5g}, {:.5g}", reach.name,
                  reach.along[2], reach.along[1], reach.along[0]);
  const std::string size = describe_shape(pixels ? pixels->matrix : shape);
  if (!stated) {
    throw InputError(
        fmt::format("{}, which fits no unit for an image of {}.\nThe range is 1/2 in "
                    "cycles-per-pixel, pi in radians, "
                    "and half the size in cycles-per-fov. Check the size, or give --traj-units.",
                    finding, size));
  }
  throw InputError(fmt::format(
      "{}, which is {} for {} and an image of {}.\n{}", finding,
      chosen ? "far too little" : "out of range", name_of(*stated), size,
      guess ? fmt::format("It looks like {}; check --traj-units.", name_of(guess->units))
            : "Check --traj-units and the size."));
}

}  // namespace ff::mri
