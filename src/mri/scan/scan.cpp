#include "src/mri/scan/scan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "kernels/mri/nufft/gridding.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/io/open_array.hpp"
#include "src/mri/formats/scan_formats.hpp"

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

Scan scan_of_array(const io::Source& array, bool bart_axes, std::string format) {
  const Shape& shape = array->shape();
  if (!array->info().complex) {
    throw InputError(
        fmt::format("{} holds real values ({} {}), but MRI samples are complex.\nSave them as "
                    "complex64 [coil, ...].",
                    array->name(), io::describe(shape), array->info().type));
  }
  Scan scan;
  scan.name = array->name();
  scan.format = std::move(format);
  const std::size_t axes = bart_axes ? bart_part_axes : std::max<std::size_t>(shape.size(), 2);
  if (shape.size() > axes) scan.bart_series.assign(shape.begin(), shape.end() - bart_part_axes);
  const Shape part = io::section_of(array, axes, 0)->shape();
  scan.coils = part[0];
  scan.sample_shape.assign(part.begin() + 1, part.end());
  scan.series = bart_series_of(scan);
  for (Series& series : scan.series) {
    for (const Readout& readout : series.readouts) {
      series.parts.push_back(
          io::section_of(array, axes, readout.in_scan.begin / readout.in_scan.size()));
    }
  }
  return scan;
}

/// The ISMRMRD group that a name means, if any.
std::optional<io::MrdFile> find_mrd(const io::ArrayName& name) {
  io::require_file(name.file);
  if (!io::is_hdf5(name.file)) return std::nullopt;
  const io::Hdf5File file(name.file);
  std::vector<std::string> groups = io::mrd_groups(file);
  if (!name.dataset.empty()) {
    std::erase_if(groups, [&](const std::string& group) {
      return name.dataset != group && name.dataset != group + "/" &&
             name.dataset != group + "/data";
    });
  }
  if (groups.size() > 1) {
    throw InputError(fmt::format("{0} holds several scans ({1}).\nName one, as {0}:{2}.",
                                 name.file.string(), fmt::join(groups, ", "), groups[0]));
  }
  if (groups.empty()) return std::nullopt;
  return io::MrdFile(file, groups[0]);
}

bool has_challenge_layout(const io::Hdf5File& file) {
  return file.has("/rawdata") && file.has("/trajectory");
}

bool has_our_layout(const io::Hdf5File& file) {
  return file.has("/samples") && file.has("/trajectory");
}

/// It stores BART's dimensions in their own order, so the coil is fastest.
Scan open_challenge(const io::Hdf5File& file) {
  Scan scan = scan_of_array(io::reverse_axes(file.array("/rawdata")), true, "CG-SENSE challenge");
  scan.trajectory = trajectory_table(io::reverse_axes(file.array("/trajectory")), scan);
  scan.trajectory_units = "cycles-per-fov";
  return scan;
}

Scan open_ours(const io::Hdf5File& file) {
  Scan scan = scan_of_array(file.array("/samples"), false, "samples and trajectory");
  const io::Source trajectory = file.array("/trajectory");
  scan.trajectory = trajectory_table(trajectory, scan);
  scan.trajectory_units = trajectory->info().units;
  if (file.has("/image_shape") && file.array("/image_shape")->shape() == Shape{3}) {
    for (const double side : io::read_values<double>(*file.array("/image_shape"), {{0, 3}})) {
      scan.image_shape.push_back(side >= 1 && side < 1e9 ? std::lround(side) : 0);
    }
  }
  return scan;
}

Scan open_any(const std::string& name) {
  const io::ArrayName parts(name);
  if (const std::optional<io::MrdFile> mrd = find_mrd(parts)) return open_mrd(*mrd);
  if (io::is_hdf5(parts.file)) {
    const io::Hdf5File file(parts.file);
    const auto means = [&](const char* dataset) {
      return parts.dataset.empty() || parts.dataset == dataset;
    };
    if (has_challenge_layout(file) && means("/rawdata")) return open_challenge(file);
    if (has_our_layout(file) && means("/samples")) return open_ours(file);
  }
  const io::Source array = io::open_array(name);
  return scan_of_array(array, array->info().from_bart,
                       array->info().from_bart ? "BART" : "plain array");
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

bool holds_scan(const io::Path& path) {
  const io::Hdf5File file(path);
  return has_challenge_layout(file) || has_our_layout(file) || !io::mrd_groups(file).empty();
}

Scan open_scan(const std::string& name) {
  Scan scan = open_any(name);
  if (scan.coils > most_coils || scan.most_samples() > nufft::most_samples) {
    throw InputError(
        fmt::format("{} has {} coils of {} samples, over the limits of {} and {}.\nAn array must "
                    "be [coil, ...], "
                    "with the coil first.",
                    scan.name, scan.coils, scan.most_samples(), most_coils, nufft::most_samples));
  }
  return scan;
}

Noise open_noise(const std::string& name, Index coils) {
  if (const std::optional<io::MrdFile> mrd = find_mrd(io::ArrayName(name)))
    return open_mrd_noise(*mrd, coils);
  const Scan scan = open_scan(name);
  if (scan.series.size() > 1 || scan.series[0].parts.size() > 1) {
    throw InputError(
        fmt::format("the noise in {} has dimensions beyond the coil's.\nReshape it.", scan.name));
  }
  return {scan.series[0].parts[0]};
}

}  // namespace ff::mri
