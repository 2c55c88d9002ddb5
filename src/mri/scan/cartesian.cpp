#include "src/mri/scan/cartesian.hpp"

#include <fmt/format.h>

#include "kernels/mri/nufft/grid.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/core/quantile.hpp"

namespace ff::mri {
namespace {

/// Two axes are one coil's. The coils are last where that axis is far the shortest.
void find_cartesian_coil_axis(Scan& scan) {
  const Shape shape = scan.series[0].parts[0]->shape();
  std::vector<int> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  constexpr Index most_last_coils = 128;
  if (shape.size() == 2) {
    axes.insert(axes.begin(), new_axis);
  } else if (shape.back() <= most_last_coils &&
             2 * shape.back() <= *std::min_element(shape.begin(), shape.end() - 1)) {
    std::ranges::rotate(axes, axes.end() - 1);
  }
  rearrange_axes(axes, scan);
}

void cut_into_lines(Scan& scan) {
  if (is_plain_array(scan)) find_cartesian_coil_axis(scan);
  Shape& shape = scan.sample_shape;
  if (shape.size() > 3 || std::ranges::max(shape) > nufft::longest_image_side) {
    throw InputError(
        fmt::format("{} holds no trajectory, and samples of {} are no Cartesian scan, which has up "
                    "to 3 axes of up to {}.\nName one with --traj.",
                    scan.name, describe_shape(shape), nufft::longest_image_side));
  }
  check_limits(scan);
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  for (Series& series : scan.series) {
    std::vector<Readout> lines;
    for (const Readout& part : series.readouts) {
      for (Index row = 0; row < shape[0] * shape[1]; ++row) {
        lines.push_back({Range{0, shape[2]}.shifted(part.in_scan.begin + row * shape[2]),
                         part.in_series + row * shape[2], row / shape[1], row % shape[1],
                         shape[2] / 2});
      }
    }
    series.readouts = std::move(lines);
  }
}

/// Makes up for what converters leave out: the echo's sample, and a twofold oversampling of the
/// readout.
void complete_records(Scan& scan) {
  MrdSpace& encoded = scan.header->encoded;
  if (scan.readout_length == 2 * encoded.matrix[2]) {
    encoded.matrix[2] *= 2;
    encoded.millimetres[2] *= 2;
  }
  for (Series& series : scan.series) {
    for (Readout& readout : series.readouts) {
      const Index length = readout.in_scan.size();
      const auto fits = [&] {
        return 2 * std::max(readout.echo, length - 1 - readout.echo) <= encoded.matrix[2];
      };
      if (!fits() && readout.echo <= 0) readout.echo = length / 2;
      if (fits()) continue;
      throw InputError(fmt::format(
          "{} has a readout of {} samples with its centre at {}, which passes the {} columns that "
          "its header encodes.\nMend the header's matrixSize, or center_sample.",
          scan.name, length, readout.echo, encoded.matrix[2]));
    }
  }
}

}  // namespace

bool is_cartesian(const Scan& scan) {
  return scan.trajectory.columns == 0 && (!scan.header || scan.header->trajectory.empty() ||
                                          scan.header->trajectory == "cartesian");
}

void complete_trajectory(Scan& scan) {
  if (scan.trajectory.columns > 0 || scan.cartesian) return check_limits(scan);
  if (!is_cartesian(scan)) {
    const bool epi = scan.header->trajectory == "epi";
    throw InputError(fmt::format(
        "{} holds no trajectory, and its header calls it {:.60}.\nName one with --traj{}.",
        scan.name,
        epi ? "EPI, whose ramps and odd lines a lattice does not describe"
            : scan.header->trajectory,
        epi ? ", after correcting the lines' phases" : ""));
  }
  if (scan.header) {
    check_limits(scan);
    scan.header->trajectory = "cartesian";
    complete_records(scan);
  } else {
    cut_into_lines(scan);
  }
  scan.cartesian = true;
}

Index find_middle(const Scan& scan, Index Readout::* counter, Index stated, Index count) {
  for (const Index middle : {stated, count / 2}) {
    if (!any_readout(scan, [&](const Readout& readout) {
          return 2 * std::abs(readout.*counter - middle) > count;
        }))
      return middle;
  }
  const bool lines = counter == &Readout::line;
  throw InputError(
      fmt::format("the kspace_encode_step_{} of {} passes the {} {} that its header encodes.\nMend "
                  "the header's matrixSize.",
                  lines ? 1 : 2, scan.name, count, lines ? "lines" : "slices"));
}

// The energy of a Cartesian scan peaks along every axis. Readouts through the centre all have the
// same.
void check_looks_cartesian(const Scan& scan, const std::vector<float>& energies) {
  const Shape& shape = scan.sample_shape;
  std::vector<double> peaks;  // over the median
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Index stride = element_count({shape.begin() + static_cast<Index>(axis) + 1, shape.end()});
    std::vector<double> sums(shape[axis]);
    for (Index first = 0; first < std::ssize(energies); first += stride)
      sums[first / stride % shape[axis]] +=
          std::reduce(&energies[first], &energies[first] + stride);
    std::erase(sums, 0);
    if (sums.size() >= 4) peaks.push_back(std::ranges::max(sums) / quantile(sums, 0.5));
  }
  if (peaks.empty() || std::ranges::max(peaks) < 10 || std::ranges::min(peaks) > 2) return;
  throw InputError(fmt::format(
      "{} holds no trajectory, and does not look Cartesian: its samples of {} are as "
      "strong along one axis as spokes or spiral arms are.\nName a trajectory with "
      "--traj. If it is Cartesian, put its coil axis first, or if that is so give --cartesian.",
      scan.name, describe_shape(shape)));
}

}  // namespace ff::mri
