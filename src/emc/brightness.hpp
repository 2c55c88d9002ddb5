// How the frames' mean value falls with |q|.
#pragma once

#include "src/emc/data/frame_set.hpp"

namespace ff::emc {

class Brightness {
 public:
  /// Of the group's frames in all `shares`. Collective.
  Brightness(const FrameGroup& group, const Communicator& shares);

  /// (1 + m / m0)^-exponent for each good pixel, with m its shell's mean and m0 a typical one.
  [[nodiscard]] std::vector<float> weights(double exponent) const;

  /// Real values under this are taken to be noise, which their logarithm would amplify. 0 for
  /// counts.
  [[nodiscard]] double floor() const { return floor_; }

  /// Each pixel's mean value in a frame, less its background.
  [[nodiscard]] const std::vector<double>& powder() const { return powder_; }

 private:
  std::vector<double> powder_;
  std::vector<double> shell_means_;  ///< for each good pixel
  double typical_ = 1;
  double floor_ = 0;
};

/// The logarithms of an Envelope, from each group's Brightness. The brightest shell has 0.
std::vector<float> fit_envelope(const std::vector<FrameGroup>& groups,
                                const std::vector<Brightness>& brightness);

}  // namespace ff::emc
