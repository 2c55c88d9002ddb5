// From views to a hologram by overlap-add, and then propagation from the ray plane.
#pragma once

#include "kernels/holo/overlap_add.hpp"
#include "src/holo/passage.hpp"

namespace ff::holo {

class OverlapSynthesis {
 public:
  OverlapSynthesis(const Optics& optics, RayPhases phases, Device device);

  /// Computes a channel's field [y, x].
  void make(const FittedViews& views, const ViewDisparities& disparities, Index channel,
            const View<Complex>& field);

  [[nodiscard]] static Index bytes(const Optics& optics);

 private:
  std::vector<OverlapAdd> sums_;  ///< for each channel
  OverlapAdd::Scratch scratch_;
  Passage passage_;
};

}  // namespace ff::holo
