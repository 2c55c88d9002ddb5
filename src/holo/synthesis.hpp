// From rays to a hologram: the hogel transform, and then propagation from the ray plane.
#pragma once

#include <map>

#include "kernels/holo/hogels.hpp"
#include "kernels/holo/propagator.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

class Synthesis {
 public:
  Synthesis(Optics optics, Device device);

  /// Overwrites a field [y, x].
  void make(const Rays& rays, Index channel, const View<Complex>& field);

  /// The same in place, on rays that are laid out as a plane of hogels, and its adjoint.
  void forward(Index channel, const View<Complex>& plane);
  void adjoint(Index channel, const View<Complex>& plane);

  [[nodiscard]] static Index bytes(const Optics& optics);

 private:
  void propagate(Index channel, bool back, const View<Complex>& plane);

  Optics optics_;
  std::vector<HogelTransform> forward_;  ///< for each channel
  std::vector<HogelTransform> adjoint_;
  std::unique_ptr<Propagator> propagator_;  ///< none at a distance of 0
  bool by_series_ = false;
  std::map<std::pair<Index, bool>, Array<Cx>> series_;  ///< by channel and direction, once used
};

}  // namespace ff::holo
