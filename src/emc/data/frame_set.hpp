// This rank's share of the frames that take part, on the host.
#pragma once

#include <cmath>
#include "src/emc/data/detector.hpp"
#include "src/emc/data/photons.hpp"

namespace ff::emc {

/// A frame's number in its files, and sums over its good pixels. K is a pixel's value.
struct FrameFacts {
  Index number;
  double count;           ///< of K
  double squares;         ///< of K^2
  double log_factorials;  ///< of ln K!, for counts
  double usual_beta;      ///< usual_beta(count)
  double background_scale = 1;
};

/// Dragonfly's default for the annealing exponent beta, from a frame's photon count. It keeps
/// bright frames from choosing one rotation too early.
inline double usual_beta(double count) {
  return std::exp(-6.5 * std::pow(count / 1e5, 0.15));
}

/// Frames as a file has them, with the detector's pixel numbers. A pixel may come twice.
struct FrameBatch {
  std::vector<Index> numbers;
  std::vector<Index> starts{0};
  std::vector<Entry> entries;

  /// For FrameGroup::add: each thread's entry for each pixel in its present frame, or -1.
  std::vector<std::vector<int>> seen;

  void add(Index number, std::span<const Entry> frame);
  void clear();

  [[nodiscard]] Index size() const { return std::ssize(numbers); }
  [[nodiscard]] std::span<Entry> frame(Index i) {
    return {entries.data() + starts[i], entries.data() + starts[i + 1]};
  }
};

/// Leaves new values unset, so that the threads which set them share the cost of fresh pages.
template <class T>
struct UnsetAllocator : std::allocator<T> {
  static void construct(T*) {}
};

/// Of some frames of one detector.
struct GroupSizes {
  Index frames;
  Index entries;
  Index pixels;
  Index good_pixels;
  bool has_background = false;
};

/// Noise may leave a frame fewer photons than its background. It then has this share of the mean
/// signal.
constexpr double least_signal_share = 0.05;

/// The frames of one detector.
class FrameGroup {
 public:
  FrameGroup(const Detector& detector, bool counts);

  /// Adds the frames whose good pixels are not all 0, and returns how many those are. It overwrites
  /// the entries that it is given.
  Index add(FrameBatch& frames);

  [[nodiscard]] View<const Entry> all_entries() const {
    return {entries.data(), {std::ssize(entries)}, Device::cpu};
  }

  PixelSet pixels;
  std::vector<FrameFacts> facts;
  std::vector<Index> starts{0};  ///< frame i has the entries from starts[i] up to starts[i + 1]
  std::vector<Entry, UnsetAllocator<Entry>>
      entries;        ///< their pixels are indices into the PixelSet
  float largest = 0;  ///< the largest magnitude of any value
  bool whole_numbers;

  /// Over the frames of all shares, as is `largest`.
  struct {
    Index frames = 0;
    Index entries = 0;
    double count = 0;
  } totals;
  double mean_background_scale = 1;

  /// Each pixel's mean over the frames of all shares. Collective.
  [[nodiscard]] std::vector<double> powder(const Communicator& shares) const;

  /// A frame's mean count, less its background.
  [[nodiscard]] double mean_signal() const {
    return totals.count / static_cast<double>(totals.frames) -
           mean_background_scale * pixels.good_background;
  }

  /// The same for one frame, but at least least_signal_share of the mean.
  [[nodiscard]] double signal_of(const FrameFacts& frame) const {
    return std::max(frame.count - frame.background_scale * pixels.good_background,
                    least_signal_share * mean_signal());
  }
};

struct FrameSet {
  std::vector<FrameGroup> groups;  ///< none is empty in all shares
  Index total = 0;                 ///< all frames, including those that take no part
  Index empty = 0;  ///< wanted frames that were skipped, as their good pixels are all 0
  RankGrid ranks;   ///< each row of it has one share

  /// These three are of all shares together.
  [[nodiscard]] Index used() const;
  [[nodiscard]] double mean_count() const;
  [[nodiscard]] std::vector<GroupSizes> sizes() const;

  /// The most that any share has. Collective, as is the next.
  [[nodiscard]] std::vector<GroupSizes> sizes_of_share() const;

  /// Gives each frame its factor on the background, by its number. Collective.
  void scale_backgrounds(const std::vector<double>& scales);

  /// Over the frames of all shares.
  [[nodiscard]] double mean_of(
      const std::function<double(const FrameGroup&, const FrameFacts&)>& term) const;
};

enum class Selection : std::uint8_t { all, odd, even };

/// Which frames to use: those that the blacklist, if any, does not mark with 1. The selection's odd
/// and even count from 0 among these.
std::vector<bool> wanted_frames(Index total, const Source& blacklist, Selection selection);

/// Reads a scale for each frame, times a factor. Those of the frames in use must be positive.
std::vector<double> read_scales(const Source& list, double factor, const FrameSet& frames);

}  // namespace ff::emc
