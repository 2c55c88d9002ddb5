#include "src/mri/scan/image_geometry.hpp"

#include "kernels/core/elementwise.hpp"
#include "src/core/quantile.hpp"
#include "src/mri/scan/cartesian.hpp"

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

/// The median distance between the first few thousand consecutive rows, in kx and ky.
double usual_step(const SampleTable& table) {
  std::vector<double> steps;
  for (Index i = table.columns; i < std::ssize(table.values) && steps.size() < 4096;
       i += table.columns) {
    const double* const row = &table.values[i];
    steps.push_back(std::hypot(row[0] - row[-table.columns], row[1] - row[1 - table.columns]));
  }
  return quantile(steps, 0.5);
}

/// With --fov in place of the lengths that the header lacks.
HeaderPixels header_pixels(const Scan& scan, bool isotropic, const std::vector<double>& field) {
  HeaderPixels pixels(scan, isotropic);
  if (field.empty()) return pixels;
  if (pixels.encoded[2] > 0) {
    throw InputError(fmt::format(
        "--fov has no effect on {}, whose header gives the field of view.\nDrop it.", scan.name));
  }
  pixels.encoded = pixel_of(field, pixels.recon_field);
  return pixels;
}

/// The encoded field of view along an axis, in the image's pixels.
double encoded_field(const HeaderPixels& pixels, std::size_t axis) {
  return std::min(static_cast<double>(pixels.matrix[axis]) / std::min(pixels.ratio.at(axis), 1.0),
                  1e9);
}

/// Sets the shapes and the voxel from a header, and takes the scale to the image's pixels.
void frame_image(const Scan& scan, const HeaderPixels& pixels, const Shape& shape,
                 ImageGeometry& geometry) {
  const MrdHeader& header = *scan.header;
  if (geometry.stack) {
    geometry.scale[0] = 1 / static_cast<double>(pixels.matrix[0]);
    geometry.middle_partition =
        find_middle(scan, &Readout::partition, header.middle_partition, pixels.matrix[0]);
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

void check_sides(const Scan& scan, const ImageGeometry& geometry) {
  for (const Shape& shape : {geometry.solved, geometry.kept}) {
    if (std::ranges::min(shape) >= 1 && std::ranges::max(shape) <= nufft::longest_image_side)
      continue;
    throw InputError(fmt::format(
        "{} asks for an image of {}; each side must be from 1 to {}.\nGive another --shape.",
        scan.name, describe_shape(shape), nufft::longest_image_side));
  }
  const bool volume = geometry.stack || geometry.has_kz;
  if (geometry.kept[0] > (volume ? geometry.solved[0] : 1)) {
    throw InputError(fmt::format(
        "{} encodes {} slice(s), but the image would be {}.\nCheck --shape, and the axes of any "
        "maps or images.",
        scan.cartesian ? scan.name : scan.trajectory.name, volume ? geometry.solved[0] : 1,
        describe_shape(geometry.kept)));
  }
}

}  // namespace

ImageGeometry::ImageGeometry(const Scan& scan, const ImageRequest& request)
    : snaps_(scan.cartesian || request.intent == Intent::reconstruction) {
  scan.cartesian ? read_lattice(scan, request) : read_trajectory(scan, request);
  solve_on(request.pad);
  if (scan.cartesian) weigh_periods();
  const Shape& maps = request.maps_shape;
  if (scan.cartesian && !maps.empty() && maps != solved && (maps[0] > 1) == (solved[0] > 1) &&
      std::ranges::equal(maps, kept, std::greater_equal<>())) {
    solved = maps;
    weigh_periods();
    lattice = false;
  } else if (!maps.empty() && maps != solved) {  // the maps set the field
    std::fill(periods.begin() + (layered_ ? 1 : 0), periods.end(), std::nullopt);
    solve_on(request.pad);
  }
  check_sides(scan, *this);
}

void ImageGeometry::read_lattice(const Scan& scan, const ImageRequest& request) {
  Shape field(3);
  if (scan.header) {
    const HeaderPixels pixels = header_pixels(scan, false, request.field);
    stack = layered_ = has_layers(scan);
    frame_image(scan, pixels, request.shape, *this);
    middle_line = find_middle(scan, &Readout::line, scan.header->middle_line, pixels.matrix[1]);
    for (std::size_t axis = stack ? 0 : 1; axis < 3; ++axis) {
      field[axis] = std::lround(encoded_field(pixels, axis));
      voxel.at(axis) *= encoded_field(pixels, axis) / static_cast<double>(field[axis]);
    }
    field[0] = std::max<Index>(field[0], 1);
  } else {
    const Shape& array = scan.sample_shape;
    kept = array;
    for (const Shape& given : {request.maps_shape, request.shape})
      kept = given.empty() ? kept : given;
    stack = array[0] > 1;
    middle_partition = array[0] / 2;
    middle_line = array[1] / 2;
    voxel = pixel_of(request.field, kept);
    // A larger image has finer pixels, and a smaller one is cropped.
    for (std::size_t axis = 0; axis < 3; ++axis) field[axis] = std::max(array[axis], kept[axis]);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    periods.at(axis) = Period{field[axis]};
    scale.at(axis) = 1 / static_cast<double>(field[axis]);
  }
}

void ImageGeometry::read_trajectory(const Scan& scan, const ImageRequest& request) {
  const Extent extent = extent_of(scan.trajectory);
  Shape shape = request.shape;
  for (const Shape& other : {scan.image_shape, request.maps_shape}) {
    if (shape.empty() && !scan.header) shape = other;
  }
  layered_ = has_layers(scan);
  const std::optional<bool> flat = layered_ ? false : is_flat(scan, shape, extent);
  read_columns(scan, extent, request.third_column, flat, layered_, *this);
  const SampleTable& table = scan.trajectory;
  const Reach reach{
      table.name,
      {has_kz && flat != true ? extent.largest[2] : 0, extent.largest[1], extent.largest[0]},
      usual_step(table),
      table.from_bart};
  largest = reach.largest();

  std::optional<Units> stated = request.units;
  for (const auto& [name, meaning] : unit_names()) {
    if (!stated && name == scan.trajectory_units) stated = meaning;
  }
  std::optional<HeaderPixels> pixels;
  if (scan.header) pixels = header_pixels(scan, has_kz && !layered_, request.field);
  if (shape.empty() && !pixels) shape = filled_shape(reach, stated, request.field);
  voxel = pixels ? pixels->encoded : pixel_of(request.field, shape);
  const Reading reading = choose_reading(reach, stated, pixels, shape, voxel);
  units = reading.units;
  units_guessed = !stated;
  fill = fill_of(reach, reading, true);
  scale = stored_scale = reading.scale;
  if (pixels) {
    frame_image(scan, *pixels, shape, *this);
  } else {
    kept = shape;
  }
  if (layered_)
    periods[0] = Period{std::lround(encoded_field(*pixels, 0)), stack && pixels->ratio[0] >= 1};
  const bool has_maps = !request.maps_shape.empty();
  if (request.intent == Intent::format_1 || (request.intent == Intent::plain_operator && !has_maps))
    return;
  for (std::size_t axis = has_kz && !layered_ ? 0 : 1; axis < 3; ++axis) {
    periods.at(axis) =
        find_period(table, 2 - static_cast<Index>(axis), scale.at(axis), kept[axis],
                    pixels ? std::optional(encoded_field(*pixels, axis)) : std::nullopt);
  }
}

bool ImageGeometry::has_open_axis() const {
  return (!periods[0] && kept[0] > 1) || (!periods[1] && kept[1] > 1) ||
         (!periods[2] && kept[2] > 1);
}

void ImageGeometry::weigh_periods() {
  pad_gain = 1;
  for (std::size_t axis = 0; axis < 3; ++axis)
    pad_gain *= std::sqrt(static_cast<double>(solved[axis]) /
                          static_cast<double>(periods.at(axis)->pixels));
}

void ImageGeometry::solve_on(std::optional<double> pad) {
  solved = kept;
  pad_gain = 1;
  lattice = snaps_;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto side = static_cast<double>(kept[axis]);
    const Index padded = std::lround(side * (side == 1 ? 1 : pad.value_or(1)));
    const std::optional<Period>& period = periods.at(axis);
    if (period) {
      const bool limited = pad && !has_open_axis() && (axis > 0 || !layered_);
      solved[axis] = limited ? std::min(period->pixels, padded) : period->pixels;
    } else {
      solved[axis] = padded;
      pad_gain *= std::sqrt(static_cast<double>(padded) / side);
    }
    lattice = lattice && (period ? period->centred && solved[axis] == period->pixels : side == 1);
  }
}

Trajectory ImageGeometry::trajectory(const Scan& scan, const Series& series) const {
  Trajectory positions(series.samples());
  const SampleTable& table = scan.trajectory;
  for_each(Cpu{}, std::ssize(series.readouts), [&](Index number) {
    const Readout& readout = series.readouts[number];
    const auto layer = static_cast<double>(stack ? readout.partition - middle_partition : 0);
    const Index length = readout.in_scan.size();
    KPoint* const own = positions.data() + readout.in_series;
    if (scan.cartesian) {
      for (Index i = 0; i < length; ++i) {
        own[i] = {
            static_cast<double>((readout.reversed ? length - 1 - i : i) - readout.echo) * scale[2],
            static_cast<double>(readout.line - middle_line) * scale[1], layer * scale[0]};
      }
      return;
    }
    const double* row = table.values.data() + table.first_row(readout) * table.columns;
    for (Index i = 0; i < length; ++i, row += table.columns)
      own[i] = {row[0] * scale[2], row[1] * scale[1], (has_kz ? row[2] : layer) * scale[0]};
  });
  return positions;
}

}  // namespace ff::mri
