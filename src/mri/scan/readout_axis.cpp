#include "src/mri/scan/readout_axis.hpp"

#include <cmath>

namespace ff::mri {
namespace {

Index stride_of(const Shape& shape, std::size_t axis) {
  return element_count({shape.begin() + static_cast<Index>(axis) + 1, shape.end()});
}

/// The mean change of |k| in the plane, and with `whole` in space, from one index of an axis to the
/// next.
double change_of_radius(const SampleTable& table, const Shape& shape, std::size_t axis,
                        bool whole) {
  const auto radius = [&](Index row) {
    const double* const k = &table.values[row * table.columns];
    return std::hypot(k[0], k[1], whole && table.columns > 2 ? k[2] : 0);
  };
  const Index stride = stride_of(shape, axis);
  const Index count = element_count(shape);
  double sum = 0;
  for (Index row = 0; row < count; row += 1 + count / 10'007) {
    if (row / stride % shape[axis] > 0) sum += std::abs(radius(row) - radius(row - stride));
  }
  return sum;
}

}  // namespace

std::optional<std::size_t> misplaced_readout_axis(const Scan& scan) {
  Shape shape = scan.sample_shape;
  while (!shape.empty() && shape.back() == 1) shape.pop_back();  // as BART's dimension 0 is
  const SampleTable& table = scan.trajectory;
  if (shape.size() < 2 || table.columns < 2 ||
      std::ssize(table.values) != element_count(shape) * table.columns)
    return std::nullopt;
  const std::size_t last = shape.size() - 1;
  for (const bool whole : {false, true}) {
    std::vector<double> changes(shape.size());
    for (std::size_t axis = 0; axis <= last; ++axis)
      changes[axis] = change_of_radius(table, shape, axis, whole);
    const auto most = std::ranges::max_element(changes);
    if (changes[last] < *most / 20) return most - changes.begin();
    if (shape.size() > 2) break;  // in a stack, |k| in space changes along the partitions too
  }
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
