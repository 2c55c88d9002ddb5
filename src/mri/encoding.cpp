#include "src/mri/encoding.hpp"

#include <fmt/format.h>

#include <numbers>

namespace ff::mri {
namespace {

using std::numbers::pi;

/// z, y, x.
using Triple = std::array<double, 3>;

/// Stored trajectories pass |k| = 1/2 by their rounding.
constexpr double edge_of_k_space = 0.5 * (1 + 1e-3);

struct Extent {
  std::array<double, 4> largest{};  ///< magnitude in each column
  std::array<bool, 4> negative{};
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
    }
  }
  return extent;
}

bool partitions_vary(const Scan& scan) {
  const Index first = scan.series[0].readouts[0].partition;
  return std::any_of(scan.series.begin(), scan.series.end(), [&](const Series& series) {
    return std::any_of(series.readouts.begin(), series.readouts.end(),
                       [&](const Readout& readout) { return readout.partition != first; });
  });
}

/// Sets has_kz, stack and weight_column. `flat` says that the image is known to be one slice.
void read_columns(const Scan& scan, const Extent& extent, std::optional<ThirdColumn> third,
                  bool flat, Encoding& encoding) {
  const bool layered = partitions_vary(scan);
  const bool used = extent.largest[2] > 0;
  const bool like_weights =
      scan.trajectory.columns == 3 && !extent.negative[2] && (flat || layered);
  const bool weights = third ? third == ThirdColumn::weight : like_weights;
  if (used && weights) encoding.weight_column = 2;
  if (extent.largest[3] > 0) encoding.weight_column = 3;
  encoding.has_kz = used && !weights;
  encoding.stack = layered && !encoding.has_kz;
  if (encoding.weight_column && extent.negative.at(*encoding.weight_column)) {
    throw InputError(
        fmt::format("column {} of {} has negative values, so it holds no weights.\n"
                    "A trajectory's columns are kx, ky, perhaps kz, and perhaps a weight.",
                    *encoding.weight_column + 1, scan.trajectory.name));
  }
  if (flat && (encoding.stack || (encoding.has_kz && !third))) {
    throw InputError(
        fmt::format("{} encodes z, but the image has one slice.\nGive a 3-D --shape or maps{}.",
                    scan.trajectory.name, scan.header ? ", and mend the header's matrixSize" : ""));
  }
}

/// The size whose k-space a trajectory in cycles per field of view just fills.
Shape filled_shape(const Triple& reach) {
  const double most = *std::max_element(reach.begin(), reach.end());
  Shape shape;
  for (const double along : reach) {
    // A few spokes need not come near the end of every axis.
    const double half = std::ceil((along > 0.95 * most ? most : along) * (1 - 1e-5));
    shape.push_back(std::lround(std::clamp(2 * half, 1.0, 1e9)));
  }
  return shape;
}

/// One way to read a trajectory.
struct Reading {
  Units units;
  Triple scale;  ///< to cycles per encoded pixel
};

Reading per_field_of_view(const Shape& pixels) {
  const auto inverse = [&](int axis) { return 1 / static_cast<double>(pixels[axis]); };
  return {Units::cycles_per_fov, {inverse(0), inverse(1), inverse(2)}};
}

/// The header's pixels. Radial scans often state their spokes as the encoded y, which is no size.
struct Pixels {
  explicit Pixels(const io::MrdHeader& header) : matrix(header.encoded.matrix) {
    const bool radial = header.trajectory == "radial" || header.trajectory == "goldenangle";
    for (std::size_t axis = 0; axis < 3; ++axis) {
      encoded.at(axis) = header.encoded.pixel(axis);
      const double wanted = header.recon.pixel(axis);
      ratio.at(axis) = wanted > 0 && encoded.at(axis) > 0 ? wanted / encoded.at(axis) : 1;
    }
    if (radial && std::abs(ratio[1] / ratio[2] - 1) > 1e-3) {
      matrix[1] = matrix[2];
      ratio[1] = ratio[2];
      encoded[1] = header.recon.pixel(1) / ratio[1];
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (std::abs(ratio.at(axis) - 1) < 1e-3) ratio.at(axis) = 1;
      const double covered = static_cast<double>(header.recon.matrix[axis]) * ratio.at(axis);
      recon_field.push_back(std::lround(std::clamp(covered, 1.0, 1e9)));
    }
  }

  Shape matrix;
  Triple encoded{};   ///< millimetres
  Triple ratio{};     ///< the wanted pixel over the encoded one
  Shape recon_field;  ///< the wanted field of view, in encoded pixels
};

std::vector<Reading> readings_for(const std::optional<Pixels>& pixels, const Shape& shape) {
  constexpr double radian = 1 / (2 * pi);
  std::vector<Reading> readings{{Units::cycles_per_pixel, {1, 1, 1}},
                                {Units::radians, {radian, radian, radian}},
                                per_field_of_view(pixels ? pixels->matrix : shape)};
  if (!pixels) return readings;
  readings.push_back(per_field_of_view(pixels->recon_field));
  readings.push_back(per_field_of_view({pixels->matrix[0], pixels->matrix[2], pixels->matrix[2]}));
  const auto [z, y, x] = pixels->encoded;
  if (y > 0 && x > 0) readings.push_back({Units::cycles_per_metre, {z / 1000, y / 1000, x / 1000}});
  return readings;
}

const std::string& name_of(Units units) {
  return unit_names().at(static_cast<std::size_t>(units)).first;
}

/// The reading under which the trajectory stays inside k-space and fills it best.
Reading choose_reading(const std::vector<Reading>& readings, const Triple& reach,
                       std::optional<Units> units, const std::string& name, const Shape& shape) {
  const auto fill = [&](const Reading& reading) {
    const auto [z, y, x] = reading.scale;
    return 2 * std::max({reach[0] * z, reach[1] * y, reach[2] * x});
  };
  const auto best_of = [&](std::optional<Units> only) {
    const auto score = [&](const Reading& reading) {
      return std::inner_product(reach.begin(), reach.end(), reading.scale.begin(), 0.0);
    };
    std::optional<Reading> best;
    for (const Reading& reading : readings) {
      if ((only && reading.units != only) || fill(reading) / 2 > edge_of_k_space) continue;
      if (!best || score(reading) > score(*best)) best = reading;
    }
    return best;
  };
  const double largest = *std::max_element(reach.begin(), reach.end());
  std::optional<Reading> guess = best_of(std::nullopt);
  // Beyond pi only a large unit is left, and zero-filling explains a poor fill.
  const bool alone = largest > pi * 1.001 && readings.size() == 3;
  if (guess && largest > 0 && fill(*guess) < (alone ? 0.2 : 0.85)) guess.reset();
  const std::optional<Reading> chosen = units ? best_of(units) : guess;
  if (chosen && (!guess || fill(*chosen) >= fill(*guess) / 4)) return *chosen;

  const std::string finding = fmt::format("{} reaches |kx|, |ky|, |kz| = {:.5g}, {:.5g}, {:.5g}",
                                          name, reach[2], reach[1], reach[0]);
  if (!units) {
    throw InputError(
        fmt::format("{}, which fits no unit for an image of {}.\nThe range is 1/2 in "
                    "cycles-per-pixel, pi in radians, "
                    "and half the size in cycles-per-fov. Check the size, or give --traj-units.",
                    finding, io::describe(shape)));
  }
  throw InputError(fmt::format(
      "{}, which is {} for {} and an image of {}.\n{}", finding,
      chosen ? "far too little" : "out of range", name_of(*units), io::describe(shape),
      guess ? fmt::format("It looks like {}; check --traj-units.", name_of(guess->units))
            : "Check --traj-units and the size."));
}

/// Sets the shapes and the voxel from a header, and takes the scale to the image's pixels.
void frame_image(const Scan& scan, const Pixels& pixels, const Shape& shape, Encoding& encoding) {
  const io::MrdHeader& header = *scan.header;
  if (encoding.stack) encoding.scale[0] = 1 / static_cast<double>(pixels.matrix[0]);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // A coarser pixel than the encoded one would put samples out of range.
    const double ratio = std::min(pixels.ratio.at(axis), 1.0);
    encoding.kept.push_back(ratio < 1 ? header.recon.matrix[axis] : pixels.recon_field[axis]);
    encoding.scale.at(axis) *= ratio;
    encoding.voxel.at(axis) =
        pixels.encoded.at(axis) > 0 ? pixels.encoded.at(axis) * ratio : header.recon.pixel(axis);
  }
  if (!encoding.stack && !encoding.has_kz) {
    encoding.kept[0] = 1;
    encoding.voxel[0] = header.recon.millimetres[0];
  }
  if (!shape.empty()) encoding.kept = shape;
  for (const Series& series : scan.series) {
    for (const Readout& readout : series.readouts) {
      const Index layer = readout.partition - header.middle_partition;
      if (!encoding.stack || 2 * std::abs(layer) <= pixels.matrix[0]) continue;
      throw InputError(fmt::format(
          "{} has partition {}, outside the {} that its header puts around {}.\nMend the header's "
          "matrixSize or kspace_encoding_step_2.",
          scan.name, readout.partition, pixels.matrix[0], header.middle_partition));
    }
  }
}

/// Sets `solved`.
void pad_image(const Scan& scan, double pad, Encoding& encoding) {
  for (const Index side : encoding.kept) {
    encoding.solved.push_back(side == 1 ? 1 : std::lround(static_cast<double>(side) * pad));
  }
  // A stack repeats along z, so it is solved on exactly one period.
  if (encoding.stack) encoding.solved[0] = std::lround(std::min(1 / encoding.scale[0], 1e9));
  const auto [least, most] = std::minmax_element(encoding.solved.begin(), encoding.solved.end());
  if (*least < 1 || *most > nufft::longest_image_side) {
    throw InputError(fmt::format(
        "{} asks for an image of {}; each side must be from 1 to {}.\nGive another --shape.",
        scan.name, io::describe(encoding.solved), nufft::longest_image_side));
  }
  const bool volume = encoding.stack || encoding.has_kz;
  if (encoding.kept[0] > (volume ? encoding.solved[0] : 1)) {
    throw InputError(fmt::format(
        "{} encodes {} slice(s), but the image would be {}.\nCheck --shape, and the axes of any "
        "maps or images.",
        scan.trajectory.name, volume ? encoding.solved[0] : 1, io::describe(encoding.kept)));
  }
}

}  // namespace

const std::vector<std::pair<std::string, Units>>& unit_names() {
  static const std::vector<std::pair<std::string, Units>> names{
      {"cycles-per-pixel", Units::cycles_per_pixel},
      {"cycles-per-fov", Units::cycles_per_fov},
      {"radians", Units::radians},
      {"cycles-per-metre", Units::cycles_per_metre}};
  return names;
}

Encoding::Encoding(const Scan& scan, const EncodingRequest& request) {
  const Extent extent = extent_of(scan.trajectory);
  std::optional<Pixels> pixels;
  if (scan.header) pixels.emplace(*scan.header);
  Shape shape = request.shape;
  for (const Shape& other : {scan.image_shape, request.maps_shape}) {
    if (shape.empty() && !pixels) shape = other;
  }
  const bool flat = (!shape.empty() && shape[0] == 1) || (pixels && pixels->matrix[0] == 1);
  read_columns(scan, extent, request.third_column, flat, *this);
  const Triple reach{has_kz && !flat ? extent.largest[2] : 0, extent.largest[1], extent.largest[0]};
  largest = *std::max_element(reach.begin(), reach.end());

  std::optional<Units> stated = request.units;
  for (const auto& [name, meaning] : unit_names()) {
    if (!stated && name == scan.trajectory_units) stated = meaning;
  }
  if (stated == Units::cycles_per_metre && !(pixels && pixels->encoded[2] > 0)) {
    throw InputError(
        fmt::format("{} gives no field of view, which cycles-per-metre needs.\nConvert the "
                    "trajectory to another unit.",
                    scan.name));
  }
  if (shape.empty() && !pixels) {
    if (stated.value_or(Units::cycles_per_fov) != Units::cycles_per_fov || largest <= pi * 1.001) {
      throw InputError(
          fmt::format("{} reaches |k| = {:.4g}, which does not tell the image's size.\nGive "
                      "--shape Y,X or Z,Y,X.",
                      scan.trajectory.name, largest));
    }
    shape = filled_shape(reach);
  }
  const Reading reading = choose_reading(readings_for(pixels, shape), reach, stated,
                                         scan.trajectory.name, pixels ? pixels->matrix : shape);
  units = reading.units;
  units_guessed = !stated;
  scale = reading.scale;
  if (pixels) {
    frame_image(scan, *pixels, shape, *this);
  } else {
    kept = shape;
  }
  pad_image(scan, request.pad, *this);
}

Trajectory Encoding::trajectory(const Scan& scan, const Series& series) const {
  Trajectory positions;
  positions.reserve(series.samples());
  const SampleTable& table = scan.trajectory;
  for (const Readout& readout : series.readouts) {
    const Index layer = stack ? readout.partition - scan.header->middle_partition : 0;
    const double* row = table.values.data() + table.first_row(readout) * table.columns;
    for (Index i = 0; i < readout.in_scan.size(); ++i, row += table.columns) {
      positions.push_back({row[0] * scale[2], row[1] * scale[1],
                           (has_kz ? row[2] : static_cast<double>(layer)) * scale[0]});
    }
  }
  return positions;
}

}  // namespace ff::mri
