#include "src/tomo/prepare/scan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/core/arrays/rearranged.hpp"
#include "src/core/text.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {
namespace {

/// The place in [view, row, column] of an axis that a user or Data Exchange names; 3 if none.
std::size_t place_of(const std::string& axis) {
  if (axis == "view" || axis == "angle" || axis.starts_with("theta")) return 0;
  if (axis == "row" || axis == "y") return 1;
  return axis == "column" || axis == "x" ? 2 : 3;
}

Texts axis_names(const std::string& axes) {
  return split(lower_case(axes), ",: \t\r\n");
}

}  // namespace

Scan scan_of(const Source& array, const std::string& axes) {
  Scan scan;
  scan.name = array->name();
  scan.format = "a plain array";
  scan.projections = as_projections(array, axes);
  return scan;
}

Source as_projections(Source array, const std::string& axes) {
  const std::size_t rank = array->shape().size();
  if (rank != 2 && rank != 3) {
    throw InputError(
        fmt::format("{} is {}.\nProjections are [view, row, column], or [view, column] "
                    "for one sinogram.",
                    array->name(), describe_shape(array->shape())));
  }
  std::vector<int> order{0, rank == 3 ? 1 : new_axis, static_cast<int>(rank) - 1};
  if (!axes.empty()) {
    order.assign(4, new_axis);
    int count = 0;
    for (const std::string& axis : axis_names(axes)) order[place_of(axis)] = count++;
    const auto named = 3 - std::count(order.begin(), order.end() - 1, new_axis);
    if (count != std::ssize(array->shape()) || named != count || order[2] == new_axis) {
      throw InputError(
          fmt::format("{} is {}, which the axes \"{}\" do not describe.\nName each axis "
                      "once, such as --axes row,view,column.",
                      array->name(), describe_shape(array->shape()), axes));
    }
    order.pop_back();
  }
  array = with_axes(std::move(array), order);
  const Shape& shape = array->shape();
  if (shape[0] > most_views || std::max(shape[1], shape[2]) > longest_side) {
    throw InputError(
        fmt::format("{} has {} views of {} x {} pixels; the limits are {} views and {} "
                    "pixels a side.\nCheck the order of its axes (--axes).",
                    array->name(), shape[0], shape[1], shape[2], most_views, longest_side));
  }
  return array;
}

bool swaps_rows_and_columns(const std::string& axes) {
  for (const std::string& axis : axis_names(axes)) {
    if (place_of(axis) != 0) return place_of(axis) == 2;
  }
  return false;
}

Source as_frames(const Source& array, const ArraySource& projections, const std::string& axes) {
  const Shape frame{projections.shape()[1], projections.shape()[2]};
  const Shape given = array->shape();
  if (given.size() == 3) {
    for (const std::string& order : {axis_names(axes).size() == 3 ? axes : "", std::string()}) {
      Source stack = as_projections(array, order);
      if (Shape{stack->shape()[1], stack->shape()[2]} == frame) return stack;
    }
  }
  if (given == Shape{frame[1], frame[0]} && axis_names(axes).size() == 3 &&
      swaps_rows_and_columns(axes))
    return with_axes(array, {new_axis, 1, 0});
  if (given == frame) return with_axes(array, {new_axis, 0, 1});
  if (frame[0] == 1 && !given.empty() && given.back() == frame[1]) {  // for one sinogram
    if (given.size() == 1) return with_axes(array, {new_axis, new_axis, 0});
    if (given.size() == 2) return as_projections(array, "");
  }
  throw InputError(
      fmt::format("{} is {}, but the frames of {} are {}.\nGive flats and darks taken "
                  "with the same detector settings.",
                  array->name(), describe_shape(given), projections.name(), describe_shape(frame)));
}

void drop_blank_flats(Scan& scan) {
  if (!scan.flats) return;
  // Each frame's mean over its middle row, which every rank finds alike whatever its slab.
  const auto levels_of = [](const ArraySource& frames) {
    const Shape& shape = frames.shape();
    std::vector<double> levels;
    const std::vector<double> rows = read_values<double>(
        frames, {{0, shape[0]}, Range{0, 1}.shifted(shape[1] / 2), {0, shape[2]}});
    for (const Range frame : split_range({0, std::ssize(rows)}, shape[2])) {
      std::vector<double> row(rows.begin() + frame.begin, rows.begin() + frame.end);
      std::erase_if(row, [](double value) { return !std::isfinite(value); });
      levels.push_back(std::accumulate(row.begin(), row.end(), 0.0) /
                       static_cast<double>(row.size()));
    }
    return levels;
  };
  const auto highest = [](const std::vector<double>& levels) {
    return std::accumulate(levels.begin(), levels.end(), 0.0,
                           [](double a, double b) { return std::fmax(a, b); });
  };
  const std::vector<double> levels = levels_of(*scan.flats);
  const double dark = scan.darks ? highest(levels_of(*scan.darks)) : 0;
  const double least = dark + (highest(levels) - dark) / 4;
  std::vector<Index> lit;
  for (Index frame = 0; frame < std::ssize(levels); ++frame) {
    if (!(levels[frame] < least)) lit.push_back(frame);
  }
  if (lit.size() == levels.size() || lit.empty()) return;
  warn_once(fmt::format("{} of the {} flats are blank, and are left out",
                        levels.size() - lit.size(), levels.size()));
  scan.flats = select_frames(scan.flats, lit);
}

std::string describe_frames(Index darks, Index flats, Index views,
                            const std::vector<double>& degrees) {
  std::string text = fmt::format("{} darks, {} flats and {} views", darks, flats, views);
  if (degrees.empty()) return text;
  const auto [least, most] = std::minmax_element(degrees.begin(), degrees.end());
  return fmt::format("{} ({:g} to {:g} degrees)", text, *least, *most);
}

}  // namespace ff::tomo
