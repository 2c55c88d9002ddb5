#include "src/mri/scan/field_map.hpp"

#include <fmt/format.h>

#include <regex>

#include "kernels/core/elementwise.hpp"
#include "src/mri/distances.hpp"
#include "src/mri/field_factors.hpp"
#include "src/mri/scan/gaps.hpp"
#include "src/mri/scan/readout_axis.hpp"

namespace ff::mri {
namespace {

/// [slice, z, y, x]. Throws InputError unless an array of that shape can be the image's map.
Shape map_shape(const ArraySource& map, const Scan& scan, const Shape& image) {
  const Index slices = std::ssize(scan.slices());
  Shape shape = map.shape();
  if (map.info().from_bart && shape.size() > 3) {  // its slices lie along dimension 13
    shape.erase(std::remove(shape.begin(), shape.end() - 3, 1), shape.end() - 3);
  }
  if (shape.size() == 3 && image[0] == 1) shape.insert(shape.begin() + 1, 1);
  if (shape.size() < 4) shape.insert(shape.begin(), 4 - shape.size(), 1);
  bool fits = shape.size() == 4 && (shape[0] == 1 || shape[0] == slices);
  for (std::size_t axis = 0; fits && axis < 3; ++axis) {
    const Index side = shape[axis + 1];
    fits = (side == 1) == (image[axis] == 1) && side <= nufft::most_cells;
  }
  const Shape sides(shape.end() - 3, shape.end());
  const bool swapped = sides != image && std::ranges::is_permutation(sides, image);
  if (fits && !swapped) return shape;
  throw InputError(fmt::format(
      "the field map {} has the shape {}{}, but {} has {} slice(s) of {}.\nGive one map [y, x] or "
      "[z, y, x] of the image's field of view, or [slice, z, y, x].",
      map.name(), describe_shape(map.shape()), swapped ? ", with its axes in another order" : "",
      scan.name, slices, describe_shape(image)));
}

/// Throws InputError where a table's title is like "time (ms)" or "t_us".
void require_seconds(const ArraySource& times) {
  const std::regex smaller(
      "([(\\[_/]|\\bin )((m|u|n|\u00B5|\u03BC)s(ec)?|(milli|micro)seconds)\\b");
  if (!std::regex_search(lower_case(times.info().title), smaller)) return;
  throw InputError(fmt::format("{} has the title \"{:.80}\".\nGive times in seconds.", times.name(),
                               times.info().title));
}

/// time(i) for sample i of each readout. Records are cut into readouts of `length`, unless that is
/// 0.
template <class Time>
std::vector<double> along_readouts(const Series& series, Index length, Time time) {
  std::vector<double> times;
  times.reserve(series.samples());
  for (const Readout& readout : series.readouts) {
    for (Index i = 0; i < readout.in_scan.size(); ++i)
      times.push_back(time(length > 0 ? i % length : i));
  }
  return times;
}

/// Where a grid's pixel lies between two of the map's.
struct Between {
  Index lower;
  Index upper;
  double fraction;
};

std::vector<Between> places_along(Index pixels, double span, Index side) {
  std::vector<Between> places(pixels);
  for (Index i = 0; i < pixels; ++i) {
    const Index n = i - pixels / 2;
    const Index middle = side / 2;
    const double place =
        std::clamp(static_cast<double>(n * side) * span / static_cast<double>(pixels) +
                       static_cast<double>(middle),
                   0.0, static_cast<double>(side - 1));
    const auto lower = static_cast<Index>(place);
    places[i] = {lower, std::min(lower + 1, side - 1), place - static_cast<double>(lower)};
  }
  return places;
}

}  // namespace

double seconds_in(const std::string& text) {
  const std::string lower = lower_case(trimmed(text));
  for (const auto& [unit, seconds] : {std::pair<std::string_view, double>("s", 1),
                                      {"ms", 1e-3},
                                      {"us", 1e-6},
                                      {"\u00B5s", 1e-6},
                                      {"\u03BCs", 1e-6},
                                      {"ns", 1e-9}}) {
    if (!lower.ends_with(unit)) continue;
    const double number =
        parse_number(trimmed(lower.substr(0, lower.size() - unit.size()))).value_or(0);
    if (number > 0 && std::isfinite(number)) return number * seconds;
  }
  throw InputError(
      fmt::format("--dwell is \"{}\", but takes a time with its unit, such as 10us.\nThe units are "
                  "s, ms, us and ns.",
                  text));
}

void FieldSettings::declare(Options& options) {
  options.heading("Off-resonance");
  options
      .add("dwell", dwell, "The time from sample to sample, such as 10us (default: the scan's own)")
      .shown_as("TIME");
  options.add("field-scale", scale, "Multiplies the map, for another sign or unit (default: 1)");
  options.add("field-offset", offset, "Is then added to it, in Hz (default: 0)");
  options.add(
      "field-fill", fill,
      "Take the map's zeros for gaps, as NaN is (default: on, but not in forward and adjoint)");
  options.add("segments", segments, "The terms that model it (default: as the tolerance needs)")
      .within(1, most_field_terms);
}

std::optional<FieldMap> FieldMap::open(const Log& log, const Scan& scan, const Shape& image,
                                       FieldSettings& settings, bool fills) {
  if (!settings.map) {
    refuse_idle({{"dwell", !settings.dwell.empty()},
                 {"times", settings.times != nullptr},
                 {"field-scale", settings.scale.has_value()},
                 {"field-offset", settings.offset.has_value()},
                 {"field-fill", settings.fill.has_value()},
                 {"segments", settings.segments.has_value()}},
                "without a field map", "give --field-map");
    return std::nullopt;
  }
  settings.scale = settings.scale.value_or(1);
  settings.offset = settings.offset.value_or(0);
  settings.fill = settings.fill.value_or(fills);
  FieldMap field;
  field.segments = settings.segments;
  field.image_ = image;
  field.read_times(scan, settings);
  field.read_map(log, scan, settings);
  return field;
}

void FieldMap::read_map(const Log& log, const Scan& scan, const FieldSettings& settings) {
  const ArraySource& map = *settings.map;
  shape_ = map_shape(map, scan, image_);
  hertz_ = read_values<double>(map, whole_box(map.shape()));
  const Shape volume(shape_.begin() + 1, shape_.end());
  Index filled = 0;
  for (const Range slice : split_range({0, std::ssize(hertz_)}, element_count(volume)))
    filled +=
        fill_gaps(std::span(hertz_).subspan(slice.begin, slice.size()), volume, *settings.fill);
  if (!std::ranges::all_of(hertz_, [](double value) { return std::isfinite(value); }))
    throw InputError(fmt::format(
        "the field map {} has a slice with no finite value.\nGive it in Hz.", map.name()));
  for (double& value : hertz_) value = value * *settings.scale + *settings.offset;
  const auto [least, most] = std::ranges::minmax(hertz_);
  log.note(
      "field map: {:.4g} to {:.4g} Hz{}", least, most,
      filled > 0 ? fmt::format(", with {} gap(s) filled from their nearest pixels", filled) : "");
}

void FieldMap::read_times(const Scan& scan, FieldSettings& settings) {
  refuse_rivals({{"dwell", !settings.dwell.empty()}, {"times", settings.times != nullptr}},
                "the samples' times");
  readout_length_ = scan.header ? 0 : array_readout_length(scan);
  if (!settings.times) {
    if (settings.dwell.empty() && scan.dwell > 0)
      settings.dwell = fmt::format("{}us", static_cast<float>(scan.dwell));
    if (settings.dwell.empty())
      throw InputError(fmt::format(
          "{} does not tell its samples' times, which a field map needs.\nGive --dwell or --times.",
          scan.name));
    dwell_ = seconds_in(settings.dwell);
    if (!scan.header && misplaced_readout_axis(scan))
      throw InputError(
          fmt::format("the readouts of {} do not run along its last axis, so --dwell does not tell "
                      "the times.\nGive --times for each sample.",
                      scan.trajectory.name));
    return;
  }
  const ArraySource& times = *settings.times;
  require_seconds(times);
  const Index count = element_count(times.shape());
  const bool flat =
      readout_length_ == element_count(scan.sample_shape);  // its readouts are unknown
  const Index length = scan.header ? scan.readout_length : readout_length_;
  if (count == std::ranges::max(times.shape()) &&
      (count == length || (flat && count > 1 && length % count == 0))) {
    readout_length_ = count;
    in_readout_ = read_values<double>(times, whole_box(times.shape()));
  } else if (count % element_count(scan.sample_shape) == 0 && count >= scan.most_samples()) {
    in_scan_ = value_table(settings.times, scan);
  } else {
    throw InputError(fmt::format(
        "{} holds {} times, but {} has {} samples per coil{}.\nGive a time for each sample of a "
        "readout, or of the scan.{}",
        times.name(), count, scan.name, scan.samples(),
        length > 0 ? fmt::format(", in readouts of {}", length) : "", times.info().note_on_title));
  }
  for (const double time : in_scan_ ? in_scan_->values : in_readout_) {
    if (!std::isfinite(time))
      throw InputError(fmt::format("{} holds {}.\nGive times in seconds.", times.name(), time));
  }
}

std::vector<double> FieldMap::frequencies(Index slice, const Shape& grid,
                                          const Shape& field) const {
  std::array<std::vector<Between>, 3> places;
  for (std::size_t axis = 0; axis < 3; ++axis)
    places.at(axis) = places_along(
        grid[axis], static_cast<double>(field[axis]) / static_cast<double>(image_[axis]),
        shape_[axis + 1]);
  const double* const map = &hertz_[slice % shape_[0] * shape_[1] * shape_[2] * shape_[3]];
  const auto mixed = [](const Between& place, auto value) {
    return std::lerp(value(place.lower), value(place.upper), place.fraction);
  };
  std::vector<double> values(element_count(grid));
  for_each(Cpu{}, std::ssize(values), [&](Index i) {
    values[i] = mixed(places[0][i / grid[2] / grid[1]], [&](Index z) {
      return mixed(places[1][i / grid[2] % grid[1]], [&](Index y) {
        return mixed(places[2][i % grid[2]],
                     [&](Index x) { return map[(z * shape_[2] + y) * shape_[3] + x]; });
      });
    });
  });
  return values;
}

std::vector<double> FieldMap::times(const Scan& scan, const Series& series,
                                    const Trajectory& positions) const {
  if (in_scan_) return in_scan_->column(series, 0);
  if (!in_readout_.empty())
    return along_readouts(series, readout_length_, [&](Index i) { return in_readout_[i]; });
  const double jump =
      std::max(0.2, 3.0 / static_cast<double>(std::min(image_[1], image_[2])));  // cycles per pixel
  for (Index i = 1; readout_length_ > 0 && i < std::ssize(positions); ++i) {
    if (i % readout_length_ == 0 || length_of(positions[i] - positions[i - 1]) < jump) continue;
    throw InputError(
        fmt::format("{} jumps at sample {}, within what seems to be a readout of {} samples, so "
                    "--dwell does not tell the times.\nMake the readout its last axis, as in "
                    "[readout, sample, 2], or give --times.",
                    scan.trajectory.name, i, readout_length_));
  }
  return along_readouts(series, readout_length_,
                        [&](Index i) { return static_cast<double>(i) * dwell_; });
}

std::vector<double> recorded_times(const Scan& scan, const Series& series) {
  return along_readouts(series, 0,
                        [&](Index i) { return static_cast<double>(i) * scan.dwell * 1e-6; });
}

}  // namespace ff::mri
