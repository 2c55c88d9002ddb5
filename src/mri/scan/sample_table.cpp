// Matches the rows of a trajectory or of weights to a scan's samples.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "kernels/mri/nufft/gridding.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/mri/scan/readout_axis.hpp"
#include "src/mri/scan/scan.hpp"

namespace ff::mri {
namespace {

/// BART repeats an array along each dimension in which it has length 1. Returns the part of the
/// table for each part of the scan, or nothing where the dimensions do not fit.
std::vector<Index> broadcast(Shape table, Shape scan) {
  const std::size_t axes = std::max(table.size(), scan.size());
  table.insert(table.begin(), axes - table.size(), 1);
  scan.insert(scan.begin(), axes - scan.size(), 1);
  std::vector<Index> parts{0};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (table[axis] != 1 && table[axis] != scan[axis]) return {};
    std::vector<Index> finer;
    for (const Index part : parts) {
      for (Index i = 0; i < scan[axis]; ++i) finer.push_back(part * table[axis] + i % table[axis]);
    }
    parts = finer;
  }
  return parts;
}

/// `rows` is the array's shape without its columns.
SampleTable fit_table(const ArraySource& array, const Shape& rows, const Scan& scan) {
  const Index count = element_count(rows);
  SampleTable table{array.name(), element_count(array.shape()) / count, {}, array.info().from_bart};
  for (const Index side : rows) table.last_axis = side > 1 ? side : table.last_axis;
  Shape part = rows;
  std::vector<Index> parts;
  if (array.info().from_bart && !scan.bart_series.empty()) {
    const Index outer = std::max<Index>(std::ssize(array.shape()) - 4, 0);
    part.erase(part.begin(), part.begin() + outer);
    parts = broadcast({rows.begin(), rows.begin() + outer}, scan.bart_series);
  }
  const Index per_part = element_count(scan.sample_shape);
  const bool shared = std::all_of(scan.series.begin(), scan.series.end(),
                                  [&](const Series& series) { return series.samples() == count; });
  bool fits = scan.readout_length > 0
                  ? nest(part, {count / scan.readout_length, scan.readout_length})
                  : nest(part, scan.sample_shape);
  if (part != rows || !parts.empty()) {
    fits = fits && !parts.empty() && element_count(part) == per_part;
    table.first_row = [parts, per_part](const Readout& readout) {
      return parts[readout.in_scan.begin / per_part] * per_part + readout.in_scan.begin % per_part;
    };
  } else if (shared) {
    table.first_row = [](const Readout& readout) { return readout.in_series - readout.moved; };
  } else {
    fits = fits && count == scan.samples();
  }
  if (!fits) {
    throw InputError(fmt::format(
        "{} is for {} samples ({}), but {} has {} per coil ({}).\nUse files of one scan, with "
        "their axes in one order.{}",
        array.name(), count, describe_shape(rows), scan.name, scan.samples(),
        scan.sample_shape.empty()
            ? fmt::format("{} series, in readouts of {} kept samples", scan.series.size(),
                          scan.series[0].readouts[0].in_scan.size())
            : fmt::format("{} coils of {}", scan.coils, describe_shape(scan.sample_shape)),
        array.info().note_on_title));
  }
  table.values = read_values<double>(array, whole_box(array.shape()));
  return table;
}

/// A trajectory kx + i ky, as MATLAB's users keep it, with a last axis for the two.
class ComplexTrajectory final : public ArraySource {
 public:
  explicit ComplexTrajectory(Source points) : points_(std::move(points)) {
    info_ = points_->info();
    info_.shape.push_back(2);
    info_.complex = false;
  }

  void locate(const Box& box, const Located& visit) const override {
    points_->locate({box.begin(), box.end() - 1}, visit);
  }

  void read_stored(const Box& box, Destination to) const override {
    for (const Complex point : read_values<Complex>(*points_, {box.begin(), box.end() - 1})) {
      for (Index part = box.back().begin; part < box.back().end; ++part)
        std::visit([&](auto*& next) { *next++ = part == 0 ? point.real() : point.imag(); }, to);
    }
  }

 private:
  Source points_;
};

Source with_columns_last(const Source& array) {
  const Shape& shape = array->shape();
  const auto is_column_count = [](Index length) { return 2 <= length && length <= 4; };
  if (!shape.empty() && is_column_count(shape.back())) return array;
  if (shape.empty() || !is_column_count(shape[0])) {
    if (array->info().complex && !array->info().from_bart && !shape.empty())
      return std::make_shared<ComplexTrajectory>(array);
    throw InputError(
        fmt::format("{} has the shape {}, which is no trajectory's.\nIts last axis must hold kx, "
                    "ky and perhaps kz.",
                    array->name(), describe_shape(shape)));
  }
  std::vector<int> axes(shape.size());
  std::iota(axes.begin(), axes.end() - 1, 1);
  return with_axes(array, axes);
}

}  // namespace

bool nest(const Shape& a, const Shape& b) {
  const Index limit = std::min(element_count(a), element_count(b));
  const auto strides = [&](const Shape& shape) {
    std::set<Index> found;
    for (auto side = shape.begin(); side != shape.end(); ++side) {
      const Index stride = element_count({side, shape.end()});
      if (1 < stride && stride < limit) found.insert(stride);
    }
    return found;
  };
  const std::set<Index> first = strides(a);
  const std::set<Index> second = strides(b);
  return std::includes(first.begin(), first.end(), second.begin(), second.end()) ||
         std::includes(second.begin(), second.end(), first.begin(), first.end());
}

std::vector<double> SampleTable::column(const Series& series, Index number) const {
  std::vector<double> picked;
  picked.reserve(series.samples());
  for (const Readout& readout : series.readouts) {
    const Index first = first_row(readout);
    for (Index row = first; row < first + readout.in_scan.size(); ++row) {
      picked.push_back(values[row * columns + number]);
    }
  }
  return picked;
}

Shape rows_of_trajectory(const Source& array) {
  Shape shape = with_columns_last(array)->shape();
  shape.pop_back();
  return shape;
}

SampleTable trajectory_table(const Source& array, const Scan& scan) {
  check_column_names(*array, "xyz", "kx, ky, kz");
  const Texts titles = column_titles(array->info().title);
  for (std::size_t column = 0; column < titles.size(); ++column) {
    const Texts words = lower_words(titles[column]);
    if (std::ssize(titles) != array->shape().back() || words.empty() ||
        (words[0] != "t" && words[0] != "time"))
      continue;
    throw InputError(fmt::format(
        "{} has {} in column {}, where a trajectory has no times.\nKeep only kx, ky, perhaps "
        "kz, and perhaps a weight; --times takes the times.",
        array->name(), titles[column], column + 1));
  }
  return fit_table(*with_columns_last(array), rows_of_trajectory(array), scan);
}

Scan scan_of_trajectory(const Source& trajectory) {
  const Shape shape = with_columns_last(trajectory)->shape();
  Scan scan;
  scan.name = trajectory->name();
  const Index outer = trajectory->info().from_bart ? std::max<Index>(std::ssize(shape) - 4, 0) : 0;
  scan.bart_series.assign(shape.begin(), shape.begin() + outer);
  scan.sample_shape.assign(shape.begin() + outer, shape.end() - 1);
  scan.series = bart_series_of(scan);
  if (scan.most_samples() > nufft::most_samples) {
    throw InputError(
        fmt::format("{} claims {} samples, over the limit of {}.\nName a trajectory [..., 2 or 3].",
                    scan.name, scan.most_samples(), nufft::most_samples));
  }
  scan.trajectory = trajectory_table(trajectory, scan);
  scan.trajectory_units = trajectory->info().units;
  return scan;
}

SampleTable value_table(const Source& array, const Scan& scan) {
  if (!scan.stored_axes && scan.stored_series.empty())
    return fit_table(*array, array->shape(), scan);
  Scan stored = scan;
  if (!scan.stored_series.empty()) stored.series = scan.stored_series;
  if (scan.stored_axes) stored.sample_shape = scan.stored_axes->first;
  SampleTable table = fit_table(*array, array->shape(), stored);
  if (scan.stored_axes) move_axis_last(stored.sample_shape, scan.stored_axes->second, table);
  return table;
}

SampleTable weight_table(const Source& array, const Scan& scan) {
  SampleTable table = value_table(array, scan);
  const auto bad = std::find_if(table.values.begin(), table.values.end(), [](double weight) {
    return weight < 0 || !std::isfinite(static_cast<float>(weight));
  });
  if (bad != table.values.end()) {
    throw InputError(
        fmt::format("weight {} of {} is {:g}.\nWeights must be finite, and not negative.",
                    bad - table.values.begin(), table.name, *bad));
  }
  return table;
}

}  // namespace ff::mri
