// Gerchberg-Saxton in Openholo's mode, whose rays exist only as hogels. It fits each phase-only
// hologram U to their amplitudes a, by iterating
//   U <- phase(G(a phase(G^H U))),
// where G is the Synthesis from rays to the hologram, and phase(s) = s / |s|.
#pragma once

#include "src/holo/share.hpp"
#include "src/holo/synthesis.hpp"
#include "src/holo/views/view_samples.hpp"
#include "src/solve/iteration.hpp"

namespace ff::holo {

class HogelProjections final : public IterativeMethod {
 public:
  /// Starts from the phases of this rank's fields [plane, y, x], and updates them in place. Each
  /// keeps its mean power, so that the colours stay in balance.
  HogelProjections(Synthesis& synthesis, const ViewSamples& views, const Share& share,
                   const View<Complex>& fields, Communicator ranks);

  /// Returns the relative error of the rays' amplitudes, with a fitted scale for each plane.
  double step() override;
  void visit(State& state) override;

 private:
  Synthesis& synthesis_;
  Share share_;
  View<Complex> fields_;
  Communicator ranks_;
  Array<Complex> amplitudes_;  ///< [own channel, y, x], as planes of hogels
  std::vector<double> amplitude_powers_;
  std::vector<float> moduli_;  ///< of each field
};

}  // namespace ff::holo
