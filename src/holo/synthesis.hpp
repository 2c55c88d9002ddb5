// From rays to a hologram: the hogel transform, and then propagation from the ray plane.
#pragma once

#include "kernels/holo/hogels.hpp"
#include "src/holo/passage.hpp"
#include "src/solve/linear_operator.hpp"

namespace ff::holo {

class Synthesis {
 public:
  Synthesis(Optics optics, Device device);

  /// Computes a channel's field [y, x] from its rays.
  void make(const Rays& rays, Index channel, const View<Complex>& field);

  /// As `make`, but in place, on rays that are laid out as a plane of hogels that fills
  /// the hologram; and its adjoint.
  void forward(Index channel, const View<Complex>& plane);
  void adjoint(Index channel, const View<Complex>& plane);

  [[nodiscard]] const Optics& optics() const { return optics_; }
  [[nodiscard]] Device device() const { return device_; }

  [[nodiscard]] static Index bytes(const Optics& optics);

 private:
  Optics optics_;
  Device device_;
  std::vector<HogelTransform> forward_;  ///< for each channel
  std::vector<HogelTransform> adjoint_;
  Passage passage_;
  Array<Complex> picture_;  ///< the hogels, where they do not fill the hologram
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
