// The options of `emc convert` that describe the detector, and the single flat panel that they and
// a CXI file make.
#pragma once

#include "src/core/log.hpp"
#include "src/core/options.hpp"
#include "src/emc/formats/cxi.hpp"

namespace ff::jobs {

struct FlatDetector {
  void declare(Options& options);

  /// Completes the options from the file, and from a search among the pixels with those masks.
  emc::Detector detector_for(const Log& log, const emc::RawFrames& raw,
                             const std::vector<emc::Mask>& masks, Index bin_side);

  std::optional<bool> find_center;
  std::string distance;
  std::string pixel;
  std::string wavelength;
  std::vector<double> center;
  std::optional<double> ewald_radius;
  double stop_radius = 0;
  emc::Polarization polarization = emc::Polarization::x;

 private:
  /// Sets `center`. `sides` are a pixel's height and width.
  void place_beam(const Log& log, const emc::RawFrames& raw, const std::vector<emc::Mask>& masks,
                  std::array<double, 2> sides);
};

}  // namespace ff::jobs
