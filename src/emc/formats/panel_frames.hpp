// The frames, masks and settings that a geometry names in an HDF5 file.
#pragma once

#include "comm/communicator.hpp"
#include "src/emc/formats/panel_layout.hpp"

namespace ff::emc {

class PanelFrames {
 public:
  /// Throws InputError where the geometry does not match the file.
  PanelFrames(const Geom& geom, Path file);

  /// Replaces each dataset that the geometry names for a length or the energy by its median.
  void settle(Geom& geom) const;

  /// Ignores the pixels that a mask marks in any frame. The ranks divide the frames. Collective.
  void apply_masks(const Geom& geom, const Communicator& ranks, std::vector<Mask>& masks) const;

  Path path;
  Source frames;  ///< [frame, pixel], to be read in whole frames of float
  PanelLayout layout;
};

}  // namespace ff::emc
