#include "kernels/emc/exposure.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::emc {

void expose(Slicer slicer, const View<const Hypothesis>& shots, Noise noise,
            const View<float>& frames) {
  for_each(frames.device(), frames.size(),
           loops::Expose{slicer, shots.data(), noise, frames.extent(1), frames.data()});
}

}  // namespace ff::emc
