#include "src/tomo/projection_reader.hpp"

#include <fmt/format.h>

#include "kernels/core/vector_ops.hpp"
#include "kernels/tomo/line_integrals.hpp"

namespace ff::tomo {
namespace {

Index frames_per_batch(Index pixels) {
  constexpr Index batch_values = Index{1} << 20;
  return ceil_div(batch_values, std::max<Index>(pixels, 1));
}

}  // namespace

Quantity usual_quantity(const Scan& scan) {
  return scan.flats || scan.darks || scan.projections->info().integer ? Quantity::counts
                                                                      : Quantity::attenuation;
}

double estimate_air_level(const Scan& scan) {
  const Shape& shape = scan.projections->shape();
  const Index samples = std::min<Index>(shape[0], 16);
  const Index width = ceil_div(shape[2], 20);
  double level = 0;
  for (const Range edge : {Range{0, width}, Range{shape[2] - width, shape[2]}}) {
    std::vector<float> counts;
    for (Index sample = 0; sample < samples; ++sample) {
      const Range view = Range{0, 1}.shifted(sample * shape[0] / samples);
      const std::vector<float> part =
          io::read_values<float>(*scan.projections, {view, {0, shape[1]}, edge});
      std::copy_if(part.begin(), part.end(), std::back_inserter(counts),
                   [](float value) { return std::isfinite(value); });
    }
    if (counts.empty()) continue;
    const auto median = counts.begin() + std::ssize(counts) / 2;
    std::nth_element(counts.begin(), median, counts.end());
    level = std::max<double>(level, *median);
  }
  if (level > 0) return level;
  throw InputError(
      fmt::format("{} has no flats, and no counts at the detector's edges.\nGive "
                  "--flats or --air-level; for line integrals, --input attenuation.",
                  scan.projections->name()));
}

bool has_bright_edges(const Scan& scan) {
  const Shape& shape = scan.projections->shape();
  const std::vector<double> row = io::read_values<double>(
      *scan.projections,
      {Range{0, 1}.shifted(shape[0] / 2), Range{0, 1}.shifted(shape[1] / 2), {0, shape[2]}});
  const auto mean = [](const auto& first, Index count) {
    return std::accumulate(first, first + count, 0.0) / static_cast<double>(count);
  };
  const Index width = ceil_div(shape[2], 20);
  const double edges = std::min(mean(row.begin(), width), mean(row.rbegin(), width));
  return edges > 0.5 && edges > mean(row.begin(), shape[2]);
}

ProjectionReader::ProjectionReader(const Scan& scan, const Correction& correction, Range rows,
                                   Device device)
    : projections_(scan.projections), correction_(correction), rows_(rows), device_(device) {
  if (correction.quantity == Quantity::attenuation) return;
  const bool counts = correction.quantity == Quantity::counts;
  dark_ = mean_frame(counts ? scan.darks : nullptr, 0);
  flat_ = mean_frame(counts && !correction.air_level ? scan.flats : nullptr,
                     correction.air_level.value_or(1));
}

Index ProjectionReader::bytes(Index rows, Index columns) {
  constexpr Index working_frames = 5;  // two means, and the float64 sums and the counts of one
  const Index pixels = rows * columns;
  return (working_frames + frames_per_batch(pixels)) * pixels * Index{sizeof(float)};
}

Array<float> ProjectionReader::mean_frame(const io::Source& frames, double otherwise) const {
  const Shape frame{rows_.size(), projections_->shape()[2]};
  if (!frames) {
    Array<float> constant(frame, device_);
    fill(constant, static_cast<float>(otherwise));
    return constant;
  }
  const Index count = frames->shape()[0];
  const Array<float> batch(
      {std::min(count, frames_per_batch(element_count(frame))), frame[0], frame[1]}, device_);
  FrameMean mean(frame, device_);
  for (const Range piece : pieces_of({0, count}, batch.extent(0))) {
    const View<float> part = batch.part({0, piece.size()});
    io::read_into(*frames, {piece, rows_, {0, frame[1]}}, part);
    mean.add(part);
  }
  return mean.result();
}

PixelFaults ProjectionReader::read(Range views, const View<float>& frames) const {
  io::read_into(*projections_, {views, rows_, {0, projections_->shape()[2]}}, frames);
  PixelFaults faults;
  faults.non_finite = count_non_finite(frames);
  if (correction_.quantity != Quantity::attenuation) {
    faults.clamped = to_line_integrals(
        {dark_, flat_, static_cast<float>(correction_.least_transmission)}, frames);
    faults.dead = count_non_finite(frames) - faults.non_finite;
  }
  if (faults.non_finite + faults.dead > 0) faults.zeroed = bridge_non_finite(frames);
  return faults;
}

}  // namespace ff::tomo
