// The sums of a few frames for all hypotheses, term by term in float64, to check the products with.
#pragma once

#include "kernels/emc/frames.hpp"

namespace ff::emc {

/// Returns [hypothesis, frames.count + 1]: each frame's sum of K X over the first `good` pixels,
/// and last u (see src/emc/noise_model.hpp). The frames must be on the hypotheses' device.
std::vector<double> direct_sums(Slicer slicer, bool logarithm,
                                const View<const Hypothesis>& hypotheses, SparseFrames frames,
                                Index good);

namespace loops {

struct DirectSum {
  Slicer slicer;
  bool logarithm;
  const Hypothesis* hypotheses;
  SparseFrames frames;
  Index good;
  double* sums;

  [[nodiscard]] FF_HD double slice(const Hypothesis& hypothesis, Index number) const {
    const ModelGrid& grid = slicer.grid;
    const Pixel pixel = slicer.pixels[number];
    const auto along = [&](Point row) {
      const Point p = pixel.position;
      return double{row.x} * p.x + double{row.y} * p.y + double{row.z} * p.z + grid.center;
    };
    const double x = along(hypothesis.rotation.x);
    const double y = along(hypothesis.rotation.y);
    const double z = along(hypothesis.rotation.z);
    const auto at = [&](double i, double j, double k) -> double {
      if (i < 0 || j < 0 || k < 0 || i >= grid.side || j >= grid.side || k >= grid.side) return 0;
      return slicer.model[hypothesis.mode * grid.voxels() +
                          static_cast<Index>((i * grid.side + j) * grid.side + k)];
    };
    if (grid.nearest) return pixel.correction * at(floor(x + 0.5), floor(y + 0.5), floor(z + 0.5));
    double value = 0;
    for (unsigned corner = 0; corner < 8; ++corner) {
      const double i = floor(x) + (corner & 1U);
      const double j = floor(y) + (corner >> 1U & 1U);
      const double k = floor(z) + (corner >> 2U);
      value += (1 - fabs(x - i)) * (1 - fabs(y - j)) * (1 - fabs(z - k)) * at(i, j, k);
    }
    return pixel.correction * value;
  }

  template <class Team>
  FF_KERNEL void operator()(Index pair, Team team) const {
    const Hypothesis hypothesis = hypotheses[pair / (frames.count + 1)];
    const Index frame = pair % (frames.count + 1);
    double sum = 0;
    if (frame == frames.count) {
      for (Index pixel = team.member(); pixel < good; pixel += Team::size) {
        const double w = slice(hypothesis, pixel);
        sum += logarithm ? w : w * w;
      }
    } else {
      for (Index i = frames.starts[frame] + team.member(); i < frames.starts[frame + 1];
           i += Team::size) {
        const Entry entry = frames.entries[i];
        if (entry.pixel >= good) continue;
        const double w = slice(hypothesis, entry.pixel);
        sum += entry.value * (logarithm ? log(w) : w);
      }
    }
    sum = team.sum(sum);
    if (team.member() == 0) sums[pair] = sum;
  }
};

}  // namespace loops
}  // namespace ff::emc
