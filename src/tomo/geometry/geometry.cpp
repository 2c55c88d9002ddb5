#include "src/tomo/geometry/geometry.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/core/arrays/rearranged.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {

namespace {

/// Turns the unit vector a towards b, which stays at right angles to it.
void turn(Vector3& a, Vector3& b, double degrees) {
  const double cos = std::cos(degrees * radians_per_degree);
  const double sin = std::sin(degrees * radians_per_degree);
  std::tie(a, b) = std::pair(cos * a + sin * b, cos * b - sin * a);
}

}  // namespace

Vector3 Geometry::pixel_at(const ViewVectors& view, double row, double column) const {
  return view.middle + (column - middle_of(columns)) * view.u + (row - middle_of(rows)) * view.v;
}

Vector3 Geometry::index_of(Vector3 point) const {
  return (point - center) / voxel +
         Vector3{middle_of(volume[2]), middle_of(volume[1]), middle_of(volume[0])};
}

std::vector<ViewVectors> circular_views(const std::vector<double>& degrees, PixelSize pixel,
                                        double axis_offset, const Mounting& mounting) {
  std::vector<ViewVectors> views;
  for (const double angle : degrees) {
    Vector3 u{1, 0, 0};
    Vector3 onward{0, 1, 0};
    Vector3 v{0, 0, 1};
    turn(u, onward, angle);
    turn(v, onward, mounting.elevation);
    const Vector3 ray = -(mounting.source_distance > 0 ? mounting.source_distance : 1) * onward;
    const Vector3 shadow = mounting.detector_distance * onward;
    turn(u, v, mounting.roll);
    turn(v, onward, mounting.pitch);
    turn(u, onward, mounting.yaw);
    u = pixel.width * u;
    v = pixel.height * v;
    views.push_back({ray, shadow - axis_offset * u - mounting.row_offset * v, u, v});
  }
  return views;
}

Geometry seen_through(const Window& window, Geometry geometry) {
  const auto middle = [](Range range, Index bin) {
    return static_cast<double>(range.begin) + middle_of(range.size() / bin * bin);
  };
  for (ViewVectors& view : geometry.views) {
    view.middle = geometry.pixel_at(view, middle(window.rows, window.bin_rows),
                                    middle(window.columns, window.bin_columns));
    view.u = static_cast<double>(window.bin_columns) * view.u;
    view.v = static_cast<double>(window.bin_rows) * view.v;
  }
  geometry.rows = window.height();
  geometry.columns = window.width();
  return geometry;
}

std::vector<ViewVectors> read_vectors(const ArraySource& table) {
  const Shape& shape = table.shape();
  if (shape.size() != 2 || shape[1] != 12 || shape[0] > most_views) {
    throw InputError(fmt::format(
        "{} is {}, but vectors are 12 numbers for each of at most {} "
        "views.\nGive the ray or the source, the detector's centre, u and v, each as x, y, z.",
        table.name(), describe_shape(shape), most_views));
  }
  check_column_names(table, "xyzxyzxyzxyz", "x, y, z for each vector");
  const std::vector<double> numbers = read_values<double>(table, whole_box(shape));
  std::vector<ViewVectors> views;
  for (const double* n = numbers.data(); n != numbers.data() + numbers.size(); n += 12) {
    if (!std::all_of(n, n + 12, [](double number) { return std::isfinite(number); })) {
      throw InputError(fmt::format("{}: view {} has a number that is not finite.\nCorrect it.",
                                   table.name(), views.size()));
    }
    views.push_back(
        {{n[0], n[1], n[2]}, {n[3], n[4], n[5]}, {n[6], n[7], n[8]}, {n[9], n[10], n[11]}});
  }
  return views;
}

std::vector<double> vector_table(const std::vector<ViewVectors>& views) {
  std::vector<double> table;
  for (const ViewVectors& view : views) {
    for (const Vector3& vector : {view.ray, view.middle, view.u, view.v}) {
      table.insert(table.end(), {vector.x, vector.y, vector.z});
    }
  }
  return table;
}

Source as_volume(Source array) {
  if (array->shape().size() == 2) array = with_axes(array, {new_axis, 0, 1});
  const Shape& shape = array->shape();
  if (shape.size() == 3 && std::ranges::max(shape) <= longest_side) return array;
  throw InputError(fmt::format(
      "{} is {}.\nA volume is [z, y, x] or one slice [y, x], with at most {} voxels a side.",
      array->name(), describe_shape(shape), longest_side));
}

}  // namespace ff::tomo
