#include "src/mri/scan/scan.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "kernels/mri/nufft/gridding.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/mri/scan/cartesian.hpp"

namespace ff::mri {
namespace {

/// BART's dimensions 0 to 3: three for the samples, and the coil.
constexpr std::size_t bart_part_axes = 4;

/// For the part of that number, among BART's dimensions from 4 on.
Labels bart_labels(const Shape& outer, Index number) {
  Labels labels;
  Index sets = 1;
  for (std::size_t i = 0; i < outer.size(); ++i) {
    const Index length = outer[outer.size() - 1 - i];
    const Index index = number % length;
    number /= length;
    switch (i + bart_part_axes) {
      case 5:
        labels.contrast = index;
        break;
      case 10:
        labels.repetition = index;
        break;
      case 11:
        labels.phase = index;
        break;
      case 13:
        labels.slice = index;
        break;
      case 14:
        break;  // averages add samples
      default:
        labels.set += index * sets;
        sets *= length;
    }
  }
  return labels;
}

/// Moves the coils to the first axis of a plain array, if only another place fits a trajectory with
/// those rows.
void find_coil_axis(const Shape& rows, Scan& scan) {
  const auto fits = [&](const Shape& samples) {
    return element_count(samples) == element_count(rows) && nest(samples, rows);
  };
  if (fits(scan.sample_shape)) return;
  const Shape shape = scan.series[0].parts[0]->shape();
  std::vector<int> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (fits(shape)) {
    axes.insert(axes.begin(), new_axis);
  } else if (fits({shape.begin(), shape.end() - 1})) {
    std::ranges::rotate(axes, axes.end() - 1);
  }
  rearrange_axes(axes, scan);
}

}  // namespace

std::vector<Series> bart_series_of(const Scan& scan) {
  const Index count = element_count(scan.sample_shape);
  std::map<Labels, std::vector<Readout>> sorted;
  for (Index number = 0; number < element_count(scan.bart_series); ++number) {
    std::vector<Readout>& readouts = sorted[bart_labels(scan.bart_series, number)];
    readouts.push_back({{number * count, (number + 1) * count}, std::ssize(readouts) * count});
  }
  std::vector<Series> all;
  all.reserve(sorted.size());
  for (const auto& [labels, readouts] : sorted) all.push_back({labels, {}, readouts});
  return all;
}

Index Scan::samples() const {
  Index count = 0;
  for (const Series& one : series) count += one.samples();
  return count;
}

Index Scan::most_samples() const {
  Index most = 0;
  for (const Series& one : series) most = std::max(most, one.samples());
  return most;
}

std::vector<Range> Scan::slices() const {
  std::vector<Range> ranges;
  for (Index i = 0; i < std::ssize(series); ++i) {
    if (i == 0 || series[i].labels.slice != series[i - 1].labels.slice) ranges.push_back({i, i});
    ++ranges.back().end;
  }
  return ranges;
}

Scan scan_of_array(const Source& array, bool bart_axes, std::string format) {
  const Shape& shape = array->shape();
  if (!array->info().complex) {
    throw InputError(
        fmt::format("{} holds real values ({} {}), but MRI samples are complex.\nSave them as "
                    "complex64 [coil, ...].",
                    array->name(), describe_shape(shape), array->info().type));
  }
  Scan scan;
  scan.name = array->name();
  scan.format = std::move(format);
  const std::size_t axes = bart_axes ? bart_part_axes : std::max<std::size_t>(shape.size(), 2);
  if (shape.size() > axes) scan.bart_series.assign(shape.begin(), shape.end() - bart_part_axes);
  const Shape part = section_of(array, axes, 0)->shape();
  scan.coils = part[0];
  scan.sample_shape.assign(part.begin() + 1, part.end());
  scan.series = bart_series_of(scan);
  for (Series& series : scan.series) {
    for (const Readout& readout : series.readouts) {
      series.parts.push_back(
          section_of(array, axes, readout.in_scan.begin / readout.in_scan.size()));
    }
  }
  return scan;
}

void check_limits(const Scan& scan) {
  if (scan.coils > most_coils || scan.most_samples() > nufft::most_samples) {
    throw InputError(
        fmt::format("{} has {} coils of {} samples, over the limits of {} and {}.\nAn array must "
                    "be [coil, ...], with the coil first.",
                    scan.name, scan.coils, scan.most_samples(), most_coils, nufft::most_samples));
  }
}

Shape sides_in(const std::vector<double>& numbers) {
  Shape sides(numbers.size());
  std::ranges::transform(numbers, sides.begin(), [](double side) {
    return side >= 1 && side < 1e9 ? std::lround(side) : 0;
  });
  return sides;
}

bool is_plain_array(const Scan& scan) {
  return scan.format == plain_format;
}

Index array_readout_length(const Scan& scan) {
  if (scan.readout_length > 0) return scan.readout_length;
  Index length = 1;
  for (const Index side : scan.sample_shape) length = side > 1 ? side : length;
  return scan.trajectory.last_axis > 0 ? std::min(length, scan.trajectory.last_axis) : length;
}

void rearrange_axes(const std::vector<int>& axes, Scan& scan) {
  scan = scan_of_array(with_axes(scan.series[0].parts[0], axes), false, scan.format);
}

void use_trajectory(const Source& array, Scan& scan) {
  if (is_plain_array(scan)) find_coil_axis(rows_of_trajectory(array), scan);
  check_limits(scan);
  if (scan.trajectory.columns == 0 && any_readout(scan, std::mem_fn(&Readout::reversed))) {
    warn_once(scan.name +
              " has reversed readouts; the trajectory must list their samples as they are stored");
  }
  if (scan.calibration && !is_cartesian(*scan.calibration)) {
    warn_once(
        fmt::format("{} does not describe the calibration readouts of {}, so the coil maps come "
                    "from the others",
                    array->name(), scan.name));
    scan.calibration.reset();
  }
  scan.trajectory = trajectory_table(array, scan);
  scan.trajectory_units = array->info().units;
}

Scan scan_of(const Source& samples, const Source& trajectory) {
  Scan scan = scan_of_array(samples, false, plain_format);
  trajectory ? use_trajectory(trajectory, scan) : complete_trajectory(scan);
  return scan;
}

}  // namespace ff::mri
