// Reading a share of the frames.
#pragma once

#include "src/emc/data/frame_set.hpp"

namespace ff::emc {

/// Frames in their files, through which they are numbered. One detector serves all files, or each
/// has its own; those with equal pixels and backgrounds share a group.
struct FrameFiles {
  std::vector<Photons> files;
  std::vector<Detector> detectors;
  std::vector<bool> wanted;
  bool counts;  ///< values must be whole and not negative

  /// As far as they are known without reading, which is without entries.
  [[nodiscard]] std::vector<GroupSizes> sizes() const;

  /// Each row of the grid reads a share of each group's wanted frames. A pixel that is never finite
  /// in a file is a gap, and gets Mask::ignored in its detector. Collective.
  FrameSet load(const RankGrid& ranks);
};

}  // namespace ff::emc
