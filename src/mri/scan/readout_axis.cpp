#include "src/mri/scan/readout_axis.hpp"

#include <cmath>

#include "src/core/scattered_indices.hpp"

namespace ff::mri {
namespace {

Index stride_of(const Shape& shape, std::size_t axis) {
  return element_count({shape.begin() + static_cast<Index>(axis) + 1, shape.end()});
}

/// What happens to k from one index of an axis to the next, summed over some samples.
struct Steps {
  double in_plane = 0;  ///< the change of |k| without kz
  double in_space = 0;  ///< and with it
  bool jump = false;    ///< over half of |k|, which no readout's do
};

Steps steps_along(const SampleTable& table, const Shape& shape, std::size_t axis) {
  const auto position = [&](Index row) {
    const double* const k = &table.values[row * table.columns];
    return std::array{k[0], k[1], table.columns > 2 ? k[2] : 0};
  };
  const Index stride = stride_of(shape, axis);
  Steps steps;
  double excess = 0;
  for (const Index row : scattered_indices(element_count(shape), 10'000)) {
    if (row / stride % shape[axis] == 0) continue;
    const auto [x, y, z] = position(row);
    const auto [u, v, w] = position(row - stride);
    steps.in_plane += std::abs(std::hypot(x, y) - std::hypot(u, v));
    steps.in_space += std::abs(std::hypot(x, y, z) - std::hypot(u, v, w));
    excess += std::hypot(x - u, y - v, z - w) - std::hypot(x, y, z) / 2;
  }
  steps.jump = excess > 0;
  return steps;
}

/// The second largest over the largest, or 1 if all are 0.
double runner_up(std::vector<double> changes) {
  std::ranges::sort(changes, std::greater());
  return changes[0] > 0 ? changes[1] / changes[0] : 1;
}

}  // namespace

std::optional<std::size_t> misplaced_readout_axis(const Scan& scan) {
  Shape shape = scan.sample_shape;
  while (!shape.empty() && shape.back() == 1) shape.pop_back();  // as BART's dimension 0 is
  const SampleTable& table = scan.trajectory;
  if (shape.size() < 2 || table.columns < 2 ||
      std::ssize(table.values) != element_count(shape) * table.columns)
    return std::nullopt;
  std::vector<Steps> steps;
  std::vector<double> in_plane;
  std::vector<double> in_space;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    steps.push_back(steps_along(table, shape, axis));
    in_plane.push_back(steps.back().in_plane);
    in_space.push_back(steps.back().in_space);
  }
  // A stack's readouts are turned about z, and other readouts in 3-D about any axis.
  const std::vector<double>& changes =
      runner_up(in_plane) <= runner_up(in_space) ? in_plane : in_space;
  const std::size_t most = std::ranges::max_element(changes) - changes.begin();
  if (changes.back() < changes[most] / 20 && !steps[most].jump) return most;
  return std::nullopt;
}

void move_axis_last(const Shape& rows, std::size_t axis, SampleTable& table) {
  const Index stride = stride_of(rows, axis);
  const Index length = rows[axis];
  const std::vector<double> stored = table.values;
  for (Index row = 0; row < element_count(rows); ++row) {
    const Index place =
        (row / stride / length * stride + row % stride) * length + row / stride % length;
    std::copy_n(&stored[row * table.columns], table.columns, &table.values[place * table.columns]);
  }
  table.last_axis = length;
}

void put_readouts_last(Scan& scan) {
  const std::optional<std::size_t> axis =
      is_plain_array(scan) ? misplaced_readout_axis(scan) : std::nullopt;
  if (!axis) return;
  Scan moved = scan;
  std::vector<int> axes(scan.sample_shape.size() + 1);
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + static_cast<Index>(*axis) + 1,
              axes.begin() + static_cast<Index>(*axis) + 2, axes.end());
  rearrange_axes(axes, moved);
  move_axis_last(scan.sample_shape, *axis, scan.trajectory);
  scan.series = std::move(moved.series);
  scan.stored_axes = {std::exchange(scan.sample_shape, moved.sample_shape), *axis};
}

}  // namespace ff::mri
