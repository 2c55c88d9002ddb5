// The frames that take part, on the host. Every rank holds all of them.
#pragma once

#include <cmath>
#include "src/emc/data/detector.hpp"
#include "src/emc/data/photons.hpp"

namespace ff::emc {

/// A frame's number in its files, and its sums over the good pixels.
struct FrameFacts {
  Index number;
  double count;           ///< of K
  double squares;         ///< of K^2
  double log_factorials;  ///< of ln K!, for counts
  double usual_beta;      ///< for its count
};

/// Dragonfly's rule, which keeps bright frames from choosing one rotation too early.
inline double usual_beta(double count) {
  return std::exp(-6.5 * std::pow(count / 1e5, 0.15));
}

/// The frames of one detector.
class FrameGroup {
 public:
  FrameGroup(const Detector& detector, bool counts);

  /// Takes entries by the detector's numbers for pixels. Returns false, and keeps nothing, if the
  /// good pixels are all 0.
  bool add(Index number, std::span<const Entry> frame);

  PixelSet pixels;
  std::vector<FrameFacts> facts;
  std::vector<Index> starts{0};
  std::vector<Entry> entries;  ///< by places in the pixel set
  float largest = 0;           ///< magnitude of a value
  bool whole_numbers;

 private:
  std::vector<Index> latest_;  ///< each pixel's last entry
};

struct FrameSet {
  std::vector<FrameGroup> groups;  ///< none is empty
  Index total = 0;                 ///< with the frames that take no part
  Index empty = 0;

  [[nodiscard]] Index used() const;
  [[nodiscard]] double mean_count() const;
};

/// One detector serves all files, or each has its own. Those of one name are the same. With
/// `counts`, values must be whole and not negative. Frames are numbered through the files.
FrameSet load_frames(const std::vector<Photons>& files, const std::vector<Detector>& detectors,
                     const std::vector<bool>& wanted, bool counts,
                     const std::optional<Communicator>& ranks = std::nullopt);

enum class Selection : std::uint8_t { all, odd, even };

/// Counts from 0 among the frames that the blacklist, if there is one, does not mark with 1.
std::vector<bool> wanted_frames(Index total, const Source& blacklist, Selection selection);

/// A list of one for each frame, times a factor. Those of the frames in use must be positive.
std::vector<double> read_scales(const Source& list, double factor, const FrameSet& frames);

}  // namespace ff::emc
