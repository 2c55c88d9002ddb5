// From frames in detector units to photons, perhaps in larger pixels.
#pragma once

#include "comm/communicator.hpp"
#include "src/emc/data/detector.hpp"

namespace ff::emc {

/// What a panel's values mean.
struct Response {
  double units = 1;  ///< per photon

  /// A value beyond these two, or among the flags, marks its pixel as bad in all frames.
  float least = -std::numeric_limits<float>::infinity();
  float most = std::numeric_limits<float>::infinity();
  std::vector<float> flags{};
};

/// For frames [y, x] in which `bin` x `bin` pixels make a new one: the new pixel of each, or -1 for
/// the rows and columns that are left over.
std::vector<int> binning_of(const Shape& frame, Index bin);

class Conversion {
 public:
  struct RawPixels {
    std::vector<int> targets;  ///< the new pixel that each is part of, or -1
    std::vector<Mask> masks;
    std::vector<Response> responses;
    std::vector<int> panels{};  ///< each pixel's response; empty where there is only one
  };

  /// Each of the detector's pixels gets the worst of its parts' masks.
  Conversion(RawPixels raw, bool real, Detector& detector);

  /// Converts frames [frame, pixel] in place, and returns the new ones.
  View<float> convert(const View<float>& frames);

  /// Adds up what the ranks have found, and ignores the pixels that were flagged. Returns, for each
  /// new pixel, how often one of its parts was not finite, at most. Collective.
  std::vector<Index> finish(const Communicator& ranks, Detector& detector);

  std::vector<double> powder;  ///< each new pixel's sum
  Index empty = 0;             ///< frames
  bool fractions = false;      ///< whether any value was not whole

 private:
  RawPixels raw_;
  bool real_;
  std::vector<double> faults_;   ///< of each raw pixel
  std::vector<double> flagged_;  ///< of each new one
};

}  // namespace ff::emc
