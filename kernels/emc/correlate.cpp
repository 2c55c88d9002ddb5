#include "kernels/emc/correlate.hpp"

#include "kernels/core/rows.hpp"

namespace ff::emc {

void correlate(ModelGrid grid, const View<const float>& volume,
               const View<const RotationMatrix>& matrices, const View<const Probe>& probes,
               const View<const Index>& starts, const View<float>& correlations) {
  for_each_row(volume.device(), correlations.size(),
               loops::Correlate{grid, volume.data(), matrices.data(), probes.data(), starts.data(),
                                starts.size() - 1, correlations.data()});
}

}  // namespace ff::emc
