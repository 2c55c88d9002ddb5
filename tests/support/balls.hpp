// Exact scans of seeded balls in a cylinder, in any circular geometry. They share no code with the
// projectors.
#pragma once

#include "tests/support/testing.hpp"

namespace ff::test {

struct BallScan {
  Index views = 120;
  Index rows = 1;
  Index columns = 96;
  double degrees = 360;  ///< that the views span; negative for a stage that turns the other way
  double center = 47.5;
  double radius = 38;    ///< of the sample, in voxels, which are the pixels' shadows
  double height = 14;    ///< within which the balls lie, on either side of the middle
  bool cylinder = true;  ///< round the balls, with an elliptic section and no ends
  Index balls = 16;
  double distance =
      0;            ///< of a cone's source from the axis, and of the detector; 0 for parallel rays
  double roll = 0;  ///< this and the next in degrees
  double elevation = 0;
  double helix = 0;
  std::vector<double> shifts{};  ///< [view, row and column]
  double photons = 1e4;          ///< 0 for no noise
  std::uint64_t seed = 1;

  /// Line integrals [view, row, column].
  [[nodiscard]] Values frames() const;
  [[nodiscard]] Shape shape() const { return {views, rows, columns}; }

  /// The options that describe the beam.
  [[nodiscard]] std::vector<std::string> beam() const;
};

}  // namespace ff::test
