// Gradient delays from where spokes cross, since there they must agree in every coil (after
// Rosenzweig et al., Magn. Reson. Med. 81, 2019). With p and q the corrected values of two spokes
// at their crossing, the fit minimises E = sum |p - q|^2 / sum (|p|^2 + |q|^2) over the pairs and
// the coils.
#pragma once

#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/scan/scan_input.hpp"

namespace ff::mri {

struct DelayFit {
  Delays delays;
  double before;  ///< E with no delays
  double after;
  Index spokes;

  /// Whether they explain most of the mismatch, and are large enough to matter.
  [[nodiscard]] bool is_clear() const;
};

/// From a sample of a slice's spokes; nothing where too few cross. Collective.
std::optional<DelayFit> fit_delays(const ScanInput& input, Index slice, const CoilMixing& whitening,
                                   const Communicator& ranks);

/// Fewer spokes, or one coil, can fit wrong delays.
constexpr Index fewest_spokes = 7;

}  // namespace ff::mri
