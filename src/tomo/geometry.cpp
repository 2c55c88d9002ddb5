#include "src/tomo/geometry.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/tomo/angles.hpp"

namespace ff::tomo {

std::vector<ViewVectors> circular_views(const std::vector<double>& degrees, PixelSize pixel,
                                        double axis_offset) {
  std::vector<ViewVectors> views;
  for (const double angle : degrees) {
    const double cos = std::cos(angle * radians_per_degree);
    const double sin = std::sin(angle * radians_per_degree);
    const Vector3 u{pixel.width * cos, pixel.width * sin, 0};
    views.push_back(
        {{sin, -cos, 0}, {-axis_offset * u.x, -axis_offset * u.y, 0}, u, {0, 0, pixel.height}});
  }
  return views;
}

std::vector<ViewVectors> read_vectors(const io::ArraySource& table) {
  const Shape& shape = table.shape();
  if (shape.size() != 2 || shape[1] != 12 || shape[0] > most_views) {
    throw InputError(
        fmt::format("{} is {}, but vectors are 12 numbers for each of at most {} "
                    "views.\nGive ray, detector centre, u and v, each as x, y, z.",
                    table.name(), io::describe(shape), most_views));
  }
  const std::vector<double> numbers = io::read_values<double>(table, whole_box(shape));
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

}  // namespace ff::tomo
