// What a hologram shows: the intensity on planes in space, through the whole aperture or a pupil.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "kernels/holo/pixels.hpp"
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

struct Viewing {
  std::vector<Shot> shots;
  double aperture = 1;         ///< as in Transfer
  std::optional<Index> bin{};  ///< pixels along each side that become one; by default a hogel's

  [[nodiscard]] Blocks blocks(const Optics& optics) const;

  /// [shot, channel, y, x]
  [[nodiscard]] Shape shape(const Optics& optics) const;
};

class Display {
 public:
  Display(Optics optics, Viewing viewing, Device device);

  /// Adds the intensities of one frame of a channel. `fill` writes its field [y, x].
  void add(Index channel, const std::function<void(const View<Complex>&)>& fill);

  /// The mean intensity [shot, channel, y, x] of what all ranks have added, with 1 for a white
  /// view. Collective, and must be the last call.
  [[nodiscard]] Array<float> mean_over_frames(Index frames, const Communicator& ranks);

  [[nodiscard]] static Index bytes(const Optics& optics, const Viewing& viewing);

 private:
  Optics optics_;
  Viewing viewing_;
  Array<float> intensities_;
  /// The first `add` makes this and the propagator, since a rank may have no fields.
  Array<Complex> seen_;
  std::unique_ptr<Propagator> propagator_;
};

}  // namespace ff::holo
