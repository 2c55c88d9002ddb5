// From rays to a hologram: the hogel transform, and then propagation from the ray plane.
#pragma once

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
  void propagate(const Transfer& transfer, const View<Complex>& plane);

  Optics optics_;
  std::vector<HogelMatrices> forward_;  ///< for each channel
  std::vector<HogelMatrices> adjoint_;
  std::unique_ptr<Propagator> propagator_;  ///< none at a distance of 0
};

/// Lays rays out as a plane of hogels, as they are.
void arrange_rays(const Rays& rays, const View<Complex>& plane);

}  // namespace ff::holo
