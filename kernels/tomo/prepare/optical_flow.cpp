#include "kernels/tomo/prepare/optical_flow.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {

void mean_flow_terms(const View<const float>& volume, const View<const float>& error,
                     const View<float>& means) {
  for_each(means.device(), means.size(),
           loops::MeanFlowTerm{volume.data(),
                               error.data(),
                               {volume.extent(0), volume.extent(1), volume.extent(2)},
                               {means.extent(1), means.extent(2), means.extent(3)},
                               means.data()});
}

}  // namespace ff::tomo
