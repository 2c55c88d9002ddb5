// Correlating a rotated volume with a fixed one, shell by shell.
#pragma once

#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

/// A voxel of the fixed volume.
struct alignas(16) Probe {
  Point position;
  float value;  ///< scaled so that its shell has mean 0 and norm 1
};

/// Pearson's correlation [rotation, shell] of the probes with the volume at their rotated
/// positions; 0 where the volume is constant. A shell has the probes starts[shell], ...,
/// starts[shell + 1] - 1.
void correlate(ModelGrid grid, const View<const float>& volume,
               const View<const RotationMatrix>& matrices, const View<const Probe>& probes,
               const View<const Index>& starts, const View<float>& correlations);

namespace loops {

/// A team (a block, on a GPU) takes one rotation and one shell, and its threads divide the probes.
/// The probes are centred and normalised beforehand, so three sums give the correlation.
struct Correlate {
  ModelGrid grid;
  const float* volume;
  const RotationMatrix* matrices;
  const Probe* probes;
  const Index* starts;
  Index shells;
  float* correlations;

  template <class Team>
  FF_KERNEL void operator()(Index pair, Team team) const {
    const RotationMatrix rotate = matrices[pair / shells];
    const Index begin = starts[pair % shells];
    const Index end = starts[pair % shells + 1];
    double sum = 0;
    double squares = 0;
    double products = 0;
    for (Index i = begin + team.member(); i < end; i += Team::size) {
      const Probe probe = probes[i];
      const double value = grid.read(volume, rotate(probe.position));
      sum += value;
      squares += value * value;
      products += value * probe.value;
    }
    sum = team.sum(sum);
    squares = team.sum(squares);
    products = team.sum(products);
    if (team.member() != 0) return;
    const double variation = squares - sum * sum / static_cast<double>(end - begin);
    constexpr double rounding = 1e-11;  // of the squares, where float32 values are all but equal
    correlations[pair] =
        variation > rounding * squares ? static_cast<float>(products / sqrt(variation)) : 0.0F;
  }
};

}  // namespace loops
}  // namespace ff::emc
