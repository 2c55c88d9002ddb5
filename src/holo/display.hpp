// What a hologram shows: the intensity on planes in space, through the whole aperture or a pupil.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "kernels/holo/propagator.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

/// A circular aperture in angle. Its centre (v, u) and its radius are in view steps, and the centre
/// counts from the first view.
struct Pupil {
  double v;
  double u;
  double radius = 1.5;
};

/// One simulated picture of the hologram.
struct Shot {
  double depth;  ///< the z that is in focus
  std::optional<Pupil> pupil{};
};

class Display {
 public:
  /// With `phase_only`, a field is shown with its phase and a constant amplitude that keeps its
  /// mean power.
  Display(Optics optics, std::vector<Shot> shots, bool phase_only, Device device);

  /// Adds the intensities of one frame of a channel.
  void add(const View<const Complex>& field, Index channel);

  /// The mean intensity [shot, channel, y, x] of what all ranks have added, with a pixel per hogel
  /// and 1 for a white view. Collective, and must be the last call.
  [[nodiscard]] Array<float> mean_over_frames(Index frames, const Communicator& ranks);

  [[nodiscard]] static Index bytes(const Optics& optics, const std::vector<Shot>& shots);

 private:
  Optics optics_;
  std::vector<Shot> shots_;
  bool phase_only_;
  Array<float> intensities_;
  /// The first `add` makes this and the propagator, since a rank may have no fields.
  Array<Complex> seen_;
  std::unique_ptr<Propagator> propagator_;
};

}  // namespace ff::holo
