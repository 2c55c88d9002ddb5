// What a hologram shows: the intensity on planes in space, through the whole aperture or a pupil.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "kernels/holo/propagator.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

/// In view steps, from the first view.
struct Pupil {
  double v;
  double u;
  double radius = 1.5;
};

struct Shot {
  double depth;  ///< the z that is in focus
  std::optional<Pupil> pupil{};
};

class Display {
 public:
  /// With `phase_only` a field is shown at one amplitude throughout, with its mean power.
  Display(Optics optics, std::vector<Shot> shots, bool phase_only, Device device);

  /// Adds the intensities of one frame of a channel.
  void add(const View<const Complex>& field, Index channel);

  /// Of what all ranks have added: [shot, channel, y, x], with a pixel per hogel and 1 for a white
  /// view. Collective, and the last call.
  [[nodiscard]] Array<float> mean_over_frames(Index frames, const Communicator& ranks);

  [[nodiscard]] static Index bytes(const Optics& optics, const std::vector<Shot>& shots);

 private:
  Optics optics_;
  std::vector<Shot> shots_;
  bool phase_only_;
  Array<float> intensities_;
  Array<Complex> seen_;  ///< made by the first field, as is the propagator: a rank may have none
  std::unique_ptr<Propagator> propagator_;
};

}  // namespace ff::holo
