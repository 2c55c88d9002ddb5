#include "src/mri/scan/trajectory_units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace ff::mri {
namespace {

using std::numbers::pi;

constexpr double most_fill = 1.0501;
constexpr double good_fill = 0.85;

/// The units that need a length, each with its value in cycles per millimetre.
constexpr std::array<std::pair<Units, double>, 4> physical_units{
    {{Units::cycles_per_metre, 1e-3},
     {Units::cycles_per_cm, 0.1},
     {Units::cycles_per_mm, 1},
     {Units::radians_per_metre, 1e-3 / (2 * pi)}}};

std::optional<double> cycles_per_mm_in(std::optional<Units> units) {
  for (const auto& [physical, value] : physical_units) {
    if (physical == units) return value;
  }
  return std::nullopt;
}

Reading per_field_of_view(const Shape& pixels) {
  const auto inverse = [&](int axis) { return 1 / static_cast<double>(pixels[axis]); };
  return {Units::cycles_per_fov, {inverse(0), inverse(1), inverse(2)}};
}

std::vector<Reading> readings_for(const Reach& reach, const std::optional<HeaderPixels>& pixels,
                                  const Shape& shape, const Triple& pixel) {
  constexpr double radian = 1 / (2 * pi);
  std::vector<Reading> readings{{Units::cycles_per_pixel, {1, 1, 1}},
                                {Units::radians, {radian, radian, radian}},
                                per_field_of_view(pixels ? pixels->matrix : shape)};
  const auto [z, y, x] = pixel;
  for (const auto& [units, value] : physical_units) {
    if (y > 0 && x > 0) readings.push_back({units, {z * value, y * value, x * value}});
  }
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
  return readings;
}

/// Among the readings that `admits`, and that fill k-space by at most `limit`, the one that comes
/// nearest to its edges.
std::optional<Reading> fullest(const Reach& reach, const std::vector<Reading>& readings,
                               double limit, const std::function<bool(Units)>& admits) {
  const auto score = [&](const Reading& reading) {
    double sum = 0;
    for (std::size_t axis = 0; axis < 3; ++axis)
      sum -= std::abs(1 - 2 * reach.along.at(axis) * reading.scale.at(axis));
    return sum;
  };
  std::optional<Reading> best;
  for (const Reading& reading : readings) {
    if (!admits(reading.units) || fill_of(reach, reading, true) > limit) continue;
    if (!best || score(reading) > score(*best)) best = reading;
  }
  return best;
}

/// A common unit that stays inside k-space comes first: with pixels of about a millimetre,
/// cycles-per-mm may fit a little better by chance.
std::optional<Reading> best_reading(const Reach& reach, const std::vector<Reading>& readings,
                                    std::optional<Units> only) {
  const std::optional<Reading> usual = fullest(reach, readings, rounded_fill, [&](Units units) {
    return only ? units == only : units <= Units::cycles_per_metre;
  });
  if (usual && fill_of(reach, *usual) >= good_fill) return usual;
  return fullest(reach, readings, most_fill, [&](Units units) { return !only || units == only; });
}

/// For a trajectory that passes pi, of an image whose size is unknown.
Units likely_units(const Reach& reach, bool has_field) {
  const auto steps_by = [&](double cells) { return std::abs(reach.step / cells - 1) < 1e-3; };
  if (reach.from_bart || steps_by(1) || steps_by(0.5)) return Units::cycles_per_fov;
  if (has_field) {
    warn_once(reach.name +
              " is taken to be in cycles-per-metre; if it is not, give --traj-units or --shape");
    return Units::cycles_per_metre;
  }
  if (reach.step > 1.1) {
    warn_once(
        fmt::format("{} is taken to be in cycles-per-fov, though its samples lie {:.2g} apart; if "
                    "it is in 1/m, give --fov",
                    reach.name, reach.step));
  }
  return Units::cycles_per_fov;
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
      {"cycles-per-metre", Units::cycles_per_metre},
      {"cycles-per-cm", Units::cycles_per_cm},
      {"cycles-per-mm", Units::cycles_per_mm},
      {"radians-per-metre", Units::radians_per_metre}};
  return names;
}

double fill_of(const Reach& reach, const Reading& reading, bool with_z) {
  const auto along = [&](std::size_t axis) {
    return 2 * reach.along.at(axis) * reading.scale.at(axis);
  };
  return std::max({with_z ? along(0) : 0, along(1), along(2)});
}

Shape filled_shape(const Reach& reach, std::optional<Units> stated,
                   const std::vector<double>& field) {
  const double most = reach.largest();
  if (!stated && most > pi * most_fill) stated = likely_units(reach, !field.empty());
  const std::optional<double> per_mm = cycles_per_mm_in(stated);
  if (per_mm ? field.empty() : stated != Units::cycles_per_fov || most <= pi * most_fill) {
    throw InputError(
        fmt::format("{} reaches |k| = {:.4g}, which does not tell the image's size.\nGive {}.",
                    reach.name, most, per_mm ? "--fov, such as 240mm" : "--shape Y,X or Z,Y,X"));
  }
  const Triple lengths = pixel_of(field, {1, 1, 1});
  Shape shape;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double along = reach.along.at(axis);
    // A few spokes need not come near the end of every axis.
    const bool as_others = along > (per_mm && field.size() == 1 ? 0 : 0.95 * most);
    const double cycles = (as_others ? most : along) * (per_mm ? *per_mm * lengths.at(axis) : 1);
    shape.push_back(std::lround(std::clamp(2 * std::ceil(cycles * (1 - 1e-5)), 1.0, 1e9)));
  }
  return shape;
}

Triple pixel_of(const std::vector<double>& field, const Shape& shape) {
  Triple pixel{};
  if (field.size() == 1) {
    pixel.fill(field[0] / static_cast<double>(std::ranges::max(shape)));
    return pixel;
  }
  for (std::size_t i = 0; i < field.size(); ++i) {
    const std::size_t axis = 3 - field.size() + i;
    pixel.at(axis) = field[i] / static_cast<double>(shape.at(axis));
  }
  return pixel;
}

Reading choose_reading(const Reach& reach, std::optional<Units> stated,
                       const std::optional<HeaderPixels>& pixels, const Shape& shape,
                       const Triple& pixel) {
  if (cycles_per_mm_in(stated) && pixel[2] == 0) {
    throw InputError(
        fmt::format("{} comes with no field of view, which {} needs.\nGive --fov, such as 240mm.",
                    reach.name, name_of(*stated)));
  }
  const std::vector<Reading> readings = readings_for(reach, pixels, shape, pixel);
  std::optional<Reading> guess = best_reading(reach, readings, std::nullopt);
  // Beyond pi and without lengths only one unit is left, and zero-filling explains a poor fill.
  const bool alone =
      reach.largest() > pi * most_fill && !pixels && (pixel[2] == 0 || reach.from_bart);
  if (guess && reach.largest() > 0 && fill_of(reach, *guess) < (alone ? 0.2 : good_fill))
    guess.reset();
  const std::optional<Reading> chosen = stated ? best_reading(reach, readings, stated) : guess;
  if (chosen && (!guess || fill_of(reach, *chosen) >= fill_of(reach, *guess) / 4)) return *chosen;

  const std::string finding =
      fmt::format("{} reaches |kx|, |ky|, |kz| = {:.5g}, {:.5g}, {:.5g}", reach.name,
                  reach.along[2], reach.along[1], reach.along[0]);
  const std::string size = describe_shape(pixels ? pixels->matrix : shape);
  if (!stated) {
    throw InputError(
        fmt::format("{}, which fits no unit for an image of {}.\nThe range is 1/2 in "
                    "cycles-per-pixel, pi in radians, "
                    "and half the size in cycles-per-fov. Check the size, or give --traj-units; a "
                    "unit such as 1/m needs --fov.",
                    finding, size));
  }
  throw InputError(fmt::format(
      "{}, which is {} for {} and an image of {}.\n{}", finding,
      chosen ? "far too little" : "out of range", name_of(*stated), size,
      guess ? fmt::format("It looks like {}; check --traj-units.", name_of(guess->units))
            : "Check --traj-units and the size."));
}

}  // namespace ff::mri
