// How far phase-only frames U are from showing the views and their focal stack (after Choi et al.,
// SIGGRAPH 2022). Each of the two terms has a linear map S of U, and target amplitudes a:
//   b = sqrt(mean over the frames of |S U|^2),  term = mean((c b - a)^2),
// with the scale c at its best. The frames thus count together, so that their speckle can cancel.
//
// The views of a longer wavelength take only a share s of the band. Light outside them could then
// serve the focal stack, and an eye at a view would miss its red. So the loss also has 16 (1 - s)
// times what it would rise by if both terms had one scale, the rays' times the root of s.
#pragma once

#include "kernels/holo/fan.hpp"
#include "kernels/holo/phase_fit.hpp"
#include "src/holo/optics.hpp"
#include "src/holo/share.hpp"

namespace ff::holo {

/// What the frames should show.
struct Aim {
  bool views = true;
  std::vector<double> depths{};  ///< of the planes in focus; none leaves out that term
  double aperture = 1;
};

/// The pixels [y, x] at each edge of a plane in focus that do not count, and so take spare light.
Shape spare_border(const Optics& optics);

/// Of the fan from the frames to the ray plane, if the views count, and to the planes in focus.
Fan::Size fan_size(const Optics& optics, const Aim& aim, const Share& share);

/// A channel's views. Of a focal stack, they are the one picture for that plane of the Aim.
using TargetViews = std::function<FittedViews(Index channel, Index plane)>;

class Objective {
 public:
  /// Makes the targets of this rank's channels. Collective.
  Objective(const Optics& optics, Aim aim, const TargetViews& views, const Share& share,
            const Communicator& ranks, Device device);

  /// Of one channel, at this rank's planes of it.
  struct Slope {
    Index channel;
    Range planes;
    View<Complex> gradients;  ///< by conj(U), times the number of pixels in all frames
    double curvature;         ///< a bound on how they change with U
  };

  /// Summed over all channels and both terms.
  struct Value {
    double misfit;
    double wanted;  ///< the same where nothing is shown

    /// Of the amplitudes.
    [[nodiscard]] double relative_error() const {
      return wanted > 0 ? std::sqrt(misfit / wanted) : 0;
    }
  };

  /// Calls `step` for each of this rank's channels. The fields [plane, y, x] have the modulus 1.
  /// Collective.
  Value descend(const View<const Complex>& fields, const std::function<void(const Slope&)>& step);

  /// Scales such fields so that, inside the border, they are as bright as the views. Collective.
  void light(const View<Complex>& fields);

  [[nodiscard]] static Index bytes(const Optics& optics, const Aim& aim, const Share& share,
                                   Device device);

 private:
  struct Channel {
    Index number;
    Range planes;
    Communicator group;  ///< the ranks that have frames of it
    FanTables transfers;
    RayAnalysis analysis;
    double band_share;     ///< of all spatial frequencies, that the views take
    double ray_gain;       ///< the largest eigenvalue of S^H S, for the views
    Array<float> targets;  ///< of the rays, and then of the planes in focus
    Array<float> first;    ///< of the fan's first plane
  };

  Channel make_channel(const Optics& optics, const TargetViews& views, Index number,
                       Communicator group) const;

  /// Returns the waves [plane, frame, y, x].
  View<Complex> propagate(const Channel& channel, const View<const Complex>& fields);

  Aim aim_;
  Share share_;
  Communicator ranks_;
  Fan::Size size_;
  Index rays_;  ///< in the views' term
  std::unique_ptr<Fan> fan_;
  Array<Complex> waves_;
  Array<Complex> halfway_;  ///< twice the analysis's
  Array<float> sums_;       ///< of the intensities, laid out as the targets; and then their weights
  std::vector<Channel> channels_;
};

}  // namespace ff::holo
