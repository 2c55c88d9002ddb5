// EMC by its formulas, in float64, and the files that its tests read.
#pragma once

#include "src/emc/iteration.hpp"
#include "tests/support/files.hpp"

namespace ff::test {

using Doubles = std::vector<double>;

Values to_floats(const Doubles& values);

/// With all three masks, and a beam off its centre.
emc::Detector small_detector(const Shape& shape);

/// The frames of one detector.
struct Exposure {
  emc::Detector detector;
  std::vector<Doubles> frames;
  Doubles background_scales{};  ///< of each frame, if the detector has a background
};

/// Holds all of P, and shares no arithmetic with the program. Frames count through the exposures.
struct PlainEmc {
  void step();

  std::vector<Exposure> exposures;
  emc::Sampling sampling;
  emc::ModelGrid grid;
  emc::Method method;
  Doubles model;
  Doubles scales;

  bool rounds_levels = true;  ///< of a background, as a full search does
  Index iteration = 0;
  double rms_change = 0;
  double gain = 1;  ///< that normalised the model
  Doubles weights{};
  Doubles likelihoods{};
  Doubles information{};
  std::vector<Doubles> probabilities{};  ///< [frame, state]
};

/// R^T p.
std::array<double, 3> turned_back(const emc::Quaternion& q, const std::array<double, 3>& p);

/// A .emc file of type 0 (sparse), 1 or 2, from frames [frame, pixel].
void write_emc(const Path& path, Index pixels, const Values& frames, int type = 0,
               bool big_endian = false);

/// A text detector of side x side good pixels, one voxel apart.
void write_square_detector(const Path& path, int side);

}  // namespace ff::test
