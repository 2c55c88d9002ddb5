#include "kernels/emc/envelope.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::emc {

void remove_envelope(ModelGrid grid, Envelope envelope, const View<const float>& model,
                     const View<float>& even) {
  for_each(even.device(), even.size(),
           loops::DivideByEnvelope{grid, envelope, 1, model.data(), even.data()});
}

void restore_envelope(ModelGrid grid, Envelope envelope, const View<Merged>& sums) {
  float* const floats = as_floats(sums).data();
  for_each(sums.device(), sums.size(), loops::DivideByEnvelope{grid, envelope, 2, floats, floats});
}

}  // namespace ff::emc
