#include "src/mri/formats/scan_file.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "src/core/arrays/rearranged.hpp"
#include "src/io/open_array.hpp"
#include "src/mri/formats/scan_formats.hpp"

namespace ff::mri {
namespace {

/// The ISMRMRD group that a name means, if any.
std::optional<io::MrdFile> find_mrd(const io::ArrayName& name) {
  require_file(name.file);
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

bool has_riesling_layout(const io::Hdf5File& file) {
  return file.shape_of("/data").value_or(Shape()).size() == 5 && file.has("/trajectory");
}

/// Its samples are [time, slab, trace, sample, coil], and all share the trajectory.
Scan open_riesling(const io::Hdf5File& file) {
  const Source data = with_axes(file.array("/data"), {1, 0, 4, 2, 3});
  const Index frames = data->shape()[1];
  Scan scan = scan_of_array(section_of(data, 3, 0), false, "RIESLING");
  const Index count = scan.samples();
  scan.series.clear();
  for (Index number = 0; number < section_count(data->shape(), 3); ++number) {
    scan.series.push_back({{.slice = number / frames, .repetition = number % frames},
                           {section_of(data, 3, number)},
                           {{Range{0, count}.shifted(number * count), 0}}});
  }
  scan.trajectory = trajectory_table(file.array("/trajectory"), scan);
  std::vector<double> matrix = file.numbers("/trajectory", "matrix");
  if (matrix.size() == 2) matrix.push_back(1);
  if (matrix.size() == 3) scan.image_shape = sides_in({matrix.rbegin(), matrix.rend()});
  return scan;
}

/// It stores BART's dimensions in their own order, so the coil is fastest.
Scan open_challenge(const io::Hdf5File& file) {
  Scan scan = scan_of_array(reverse_axes(file.array("/rawdata")), true, "CG-SENSE challenge");
  scan.trajectory = trajectory_table(reverse_axes(file.array("/trajectory")), scan);
  scan.trajectory_units = "cycles-per-fov";
  return scan;
}

Scan open_ours(const io::Hdf5File& file) {
  Scan scan = scan_of_array(file.array("/samples"), false, "samples and trajectory");
  const Shape length = sides_in(file.numbers("/samples", "readout_length"));
  if (length.size() == 1 && length[0] > 0 && scan.samples() % length[0] == 0)
    scan.readout_length = length[0];
  const Source trajectory = file.array("/trajectory");
  scan.trajectory = trajectory_table(trajectory, scan);
  scan.trajectory_units = trajectory->info().units;
  if (file.has("/image_shape") && file.array("/image_shape")->shape() == Shape{3}) {
    scan.image_shape = sides_in(read_values<double>(*file.array("/image_shape"), {{0, 3}}));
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
    if (has_riesling_layout(file) && means("/data")) return open_riesling(file);
  }
  const Source array = io::open_array(name);
  return scan_of_array(array, array->info().from_bart,
                       array->info().from_bart ? "BART" : plain_format);
}

}  // namespace

bool holds_scan(const Path& path) {
  const io::Hdf5File file(path);
  return has_challenge_layout(file) || has_our_layout(file) || has_riesling_layout(file) ||
         !io::mrd_groups(file).empty();
}

Scan open_scan(const std::string& name) {
  Scan scan = open_any(name);
  if (!is_plain_array(scan)) check_limits(scan);  // whose coil axis is not known yet
  return scan;
}

Noise open_noise(const std::string& name, Index coils) {
  if (const std::optional<io::MrdFile> mrd = find_mrd(io::ArrayName(name)))
    return open_mrd_noise(*mrd, coils);
  const Scan scan = open_scan(name);
  check_limits(scan);
  if (scan.series.size() > 1 || scan.series[0].parts.size() > 1) {
    throw InputError(
        fmt::format("the noise in {} has dimensions beyond the coil's.\nReshape it.", scan.name));
  }
  return {scan.series[0].parts[0]};
}

}  // namespace ff::mri
