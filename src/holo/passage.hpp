// The light's way from the ray plane to the hologram.
#pragma once

#include <map>

#include "kernels/holo/propagator.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

class Passage {
 public:
  Passage(Optics optics, Device device);

  /// In place, on a channel's field [y, x]. The way `back` is the adjoint.
  void propagate(Index channel, bool back, const View<Complex>& field);

  [[nodiscard]] static Index bytes(const Optics& optics);

 private:
  Optics optics_;
  std::unique_ptr<Propagator> propagator_;  ///< none at a distance of 0
  bool by_series_ = false;  ///< whether the transfer function is applied by Propagator::series_of
  std::map<std::pair<Index, bool>, Array<Cx>> series_;  ///< by channel and direction, once used
};

}  // namespace ff::holo
