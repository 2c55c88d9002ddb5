// From rays to a hologram: the hogel transform, and then propagation from the ray plane.
#pragma once

#include <map>

#include "kernels/holo/hogels.hpp"
#include "kernels/holo/propagator.hpp"
#include "src/holo/optics.hpp"
#include "src/solve/linear_operator.hpp"

namespace ff::holo {

class Synthesis {
 public:
  Synthesis(Optics optics, Device device);

  /// Computes a channel's field [y, x] from its rays.
  void make(const Rays& rays, Index channel, const View<Complex>& field);

  /// As `make`, but in place, on rays that are laid out as a plane of hogels; and its adjoint.
  void forward(Index channel, const View<Complex>& plane);
  void adjoint(Index channel, const View<Complex>& plane);

  [[nodiscard]] const Optics& optics() const { return optics_; }
  [[nodiscard]] Device device() const { return device_; }

  [[nodiscard]] static Index bytes(const Optics& optics);

 private:
  void propagate(Index channel, bool back, const View<Complex>& plane);

  Optics optics_;
  Device device_;
  std::vector<HogelTransform> forward_;  ///< for each channel
  std::vector<HogelTransform> adjoint_;
  std::unique_ptr<Propagator> propagator_;  ///< none at a distance of 0
  bool by_series_ = false;  ///< whether the transfer function is applied by Propagator::series_of
  std::map<std::pair<Index, bool>, Array<Cx>> series_;  ///< by channel and direction, once used
};

/// One channel's synthesis as an operator, from complex rays that are laid out as a plane of hogels
/// [y, x] to the hologram's field [y, x]. Its argument and its result may be the same array.
class SynthesisOperator final : public LinearOperator<Complex> {
 public:
  /// The synthesis, whose work arrays all channels share, must outlive this.
  SynthesisOperator(Synthesis& synthesis, Index channel);

 private:
  void do_forward(const View<const Complex>& rays, const View<Complex>& field) override;
  void do_adjoint(const View<const Complex>& field, const View<Complex>& rays) override;

  Synthesis& synthesis_;
  Index channel_;
};

}  // namespace ff::holo
