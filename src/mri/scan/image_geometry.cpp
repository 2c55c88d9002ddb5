#include "src/mri/scan/image_geometry.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ff::mri {
namespace {

struct Extent {
  std::array<double, 4> largest{};  ///< magnitude in each column
  std::array<bool, 4> negative{};
  bool whole_third = true;  ///< the third column holds whole numbers
};

Extent extent_of(const SampleTable& table) {
  if (table.columns < 2 || table.columns > 4) {
    throw InputError(fmt::format("{} has {} column(s).\nGive one of 2 to 4 columns with --traj.",
                                 table.name, table.columns));
  }
  Extent extent;
  for (Index first = 0; first < std::ssize(table.values); first += table.columns) {
    for (Index column = 0; column < table.columns; ++column) {
      const double value = table.values[first + column];
      if (!std::isfinite(value)) {
        throw InputError(fmt::format("{} holds {} at sample {}.\nMend or remove that sample.",
                                     table.name, value, first / table.columns));
      }
      extent.largest.at(column) = std::max(extent.largest.at(column), std::abs(value));
      extent.negative.at(column) = extent.negative.at(column) || value < 0;
      if (column == 2 && value != std::floor(value)) extent.whole_third = false;
    }
  }
  return extent;
}

template <class Test>
bool any_readout(const Scan& scan, Test test) {
  return std::any_of(scan.series.begin(), scan.series.end(), [&](const Series& series) {
    return std::any_of(series.readouts.begin(), series.readouts.end(), test);
  });
}

bool has_layers(const Scan& scan) {
  const Index first = scan.series[0].readouts[0].partition;
  if (!any_readout(scan, [&](const Readout& readout) { return readout.partition != first; }))
    return false;
  if (scan.header->encoded.matrix[0] > 1) return true;
  warn_once(
      scan.name +
      " counts in kspace_encode_step_2, but its header encodes one slice; the count is ignored");
  return false;
}

bool third_varies_along_readouts(const Scan& scan) {
  const SampleTable& table = scan.trajectory;
  return any_readout(scan, [&](const Readout& readout) {
    const double* const third = &table.values[table.first_row(readout) * table.columns + 2];
    for (Index i = 1; i < readout.in_scan.size(); ++i) {
      if (third[i * table.columns] != *third) return true;
    }
    return false;
  });
}

/// Whether the image is one slice, where the shape or the header tells.
std::optional<bool> is_flat(const Scan& scan, const Shape& shape, const Extent& extent) {
  if (!shape.empty()) return shape[0] == 1;
  if (!scan.header) return std::nullopt;
  // 3-D radial scans may leave the encoded z at 1; a kz of both signs gives them away.
  return scan.header->encoded.matrix[0] == 1 &&
         (scan.header->recon.matrix[0] == 1 || !extent.negative[2]);
}

/// Sets has_kz, stack and weight_column.
void read_columns(const Scan& scan, const Extent& extent, std::optional<ThirdColumn> third,
                  std::optional<bool> known_flat, bool layered, ImageGeometry& geometry) {
  const bool flat = known_flat.value_or(false);
  const bool negative = extent.negative[2];
  if (extent.largest[2] > 0 && third == ThirdColumn::weight) {
    geometry.weight_column = 2;
  } else if (extent.largest[2] <= 1e-7 * std::max(extent.largest[0], extent.largest[1])) {
    geometry.has_kz = false;  // it is a rounding error at most
  } else if (third || (!flat && !layered)) {
    geometry.has_kz = true;
  } else if (third_varies_along_readouts(scan)) {
    geometry.has_kz = negative || scan.trajectory.columns == 4;
    if (!geometry.has_kz) geometry.weight_column = 2;
  } else {  // constant along readouts, so no weight; whole numbers only repeat the partition
    geometry.has_kz = negative && !(layered && extent.whole_third);
  }
  if (extent.largest[3] > 0) geometry.weight_column = 3;
  geometry.stack = layered && !geometry.has_kz;

  const std::string& name = scan.trajectory.name;
  if (geometry.weight_column && extent.negative.at(*geometry.weight_column)) {
    throw InputError(
        fmt::format("column {} of {} has negative values, so it holds no weights.\n"
                    "A trajectory's columns are kx, ky, perhaps kz, and perhaps a weight.",
                    *geometry.weight_column + 1, name));
  }
  if (geometry.has_kz && !third && !negative && !known_flat.has_value()) {
    throw InputError(
        fmt::format("the third column of {} is never negative, so it could hold kz or "
                    "weights.\nSay which with --third-column.",
                    name));
  }
  if (flat && geometry.has_kz && !third) {
    throw InputError(fmt::format(
        "{} encodes z, but the image has one slice.\nGive a 3-D --shape or maps.", name));
  }
}

/// Some converters leave the header's middle at 0.
Index find_middle_partition(const Scan& scan, Index layers) {
  for (const Index middle : {scan.header->middle_partition, layers / 2}) {
    if (!any_readout(scan, [&](const Readout& readout) {
          return 2 * std::abs(readout.partition - middle) > layers;
        }))
      return middle;
  }
  throw InputError(
      fmt::format("the kspace_encode_step_2 of {} passes the {} slices that its header "
                  "encodes.\nMend the header's matrixSize.",
                  scan.name, layers));
}

/// Sets the shapes and the voxel from a header, and takes the scale to the image's pixels.
void frame_image(const Scan& scan, const HeaderPixels& pixels, const Shape& shape,
                 ImageGeometry& geometry) {
  const MrdHeader& header = *scan.header;
  if (geometry.stack) {
    geometry.scale[0] = 1 / static_cast<double>(pixels.matrix[0]);
    geometry.middle_partition = find_middle_partition(scan, pixels.matrix[0]);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // A coarser pixel than the encoded one would put samples out of range.
    const double ratio = std::min(pixels.ratio.at(axis), 1.0);
    geometry.kept.push_back(ratio < 1 ? header.recon.matrix[axis] : pixels.recon_field[axis]);
    geometry.scale.at(axis) *= ratio;
    geometry.voxel.at(axis) =
        pixels.encoded.at(axis) > 0 ? pixels.encoded.at(axis) * ratio : header.recon.pixel(axis);
  }
  if (!geometry.stack && !geometry.has_kz) {
    geometry.kept[0] = 1;
    geometry.voxel[0] = header.recon.millimetres[0];
  }
  if (!shape.empty()) geometry.kept = shape;
}

/// Sets `solved` and `pad_gain`. Layers repeat along z, so they are solved on exactly one period.
void pad_image(const Scan& scan, double pad, std::optional<double> period,
               ImageGeometry& geometry) {
  for (const Index side : geometry.kept) {
    const bool periodic = period && geometry.solved.empty();
    const double wanted =
        periodic ? std::min(*period, 1e9) : static_cast<double>(side) * (side == 1 ? 1 : pad);
    geometry.solved.push_back(std::lround(wanted));
    if (!periodic) geometry.pad_gain *= std::sqrt(std::round(wanted) / static_cast<double>(side));
  }
  const auto [least, most] = std::minmax_element(geometry.solved.begin(), geometry.solved.end());
  if (*least < 1 || *most > nufft::longest_image_side) {
    throw InputError(fmt::format(
        "{} asks for an image of {}; each side must be from 1 to {}.\nGive another --shape.",
        scan.name, describe_shape(geometry.solved), nufft::longest_image_side));
  }
  const bool volume = geometry.stack || geometry.has_kz;
  if (geometry.kept[0] > (volume ? geometry.solved[0] : 1)) {
    throw InputError(fmt::format(
        "{} encodes {} slice(s), but the image would be {}.\nCheck --shape, and the axes of any "
        "maps or images.",
        scan.trajectory.name, volume ? geometry.solved[0] : 1, describe_shape(geometry.kept)));
  }
}

}  // namespace

ImageGeometry::ImageGeometry(const Scan& scan, const ImageRequest& request) {
  const Extent extent = extent_of(scan.trajectory);
  Shape shape = request.shape;
  for (const Shape& other : {scan.image_shape, request.maps_shape}) {
    if (shape.empty() && !scan.header) shape = other;
  }
  const bool layered = has_layers(scan);
  const std::optional<bool> flat = layered ? false : is_flat(scan, shape, extent);
  read_columns(scan, extent, request.third_column, flat, layered, *this);
  const Reach reach{
      scan.trajectory.name,
      {has_kz && flat != true ? extent.largest[2] : 0, extent.largest[1], extent.largest[0]}};
  largest = reach.largest();

  std::optional<Units> stated = request.units;
  for (const auto& [name, meaning] : unit_names()) {
    if (!stated && name == scan.trajectory_units) stated = meaning;
  }
  std::optional<HeaderPixels> pixels;
  if (scan.header) pixels.emplace(scan, has_kz && !layered);
  if (shape.empty() && !pixels) shape = filled_shape(reach, stated);
  const Reading reading = choose_reading(reach, stated, pixels, shape);
  units = reading.units;
  units_guessed = !stated;
  scale = stored_scale = reading.scale;
  std::optional<double> period;
  if (pixels) {
    frame_image(scan, *pixels, shape, *this);
    if (layered) period = static_cast<double>(pixels->matrix[0]) / std::min(pixels->ratio[0], 1.0);
  } else {
    kept = shape;
  }
  pad_image(scan, request.pad, period, *this);
}

Trajectory ImageGeometry::trajectory(const Scan& scan, const Series& series) const {
  Trajectory positions;
  positions.reserve(series.samples());
  const SampleTable& table = scan.trajectory;
  for (const Readout& readout : series.readouts) {
    const Index layer = stack ? readout.partition - middle_partition : 0;
    const double* row = table.values.data() + table.first_row(readout) * table.columns;
    for (Index i = 0; i < readout.in_scan.size(); ++i, row += table.columns) {
      positions.push_back({row[0] * scale[2], row[1] * scale[1],
                           (has_kz ? row[2] : static_cast<double>(layer)) * scale[0]});
    }
  }
  return positions;
}

}  // namespace ff::mri
