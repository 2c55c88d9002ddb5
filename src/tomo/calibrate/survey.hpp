// What a scan's views show of its geometry and its flaws. It decides nothing.
#pragma once

#include "src/tomo/calibrate/center.hpp"
#include "src/tomo/calibrate/defects.hpp"
#include "src/tomo/volume_settings.hpp"

namespace ff::tomo {

struct Survey {
  /// Reads a bounded sample of the views. `geometry` is what the settings describe so far; only
  /// what they leave open is searched for. With `wants_center`, so is the centre. Collective.
  static Survey of(const Run& run, const ScanInput& input, const VolumeSettings& settings,
                   const Geometry& geometry, bool wants_center);

  Center center;
  double roll = 0;           ///< in degrees; 0 unless it is clear and matters
  bool shows_roll = false;   ///< the views would have shown one
  int direction = 1;         ///< -1 on clear evidence that the stage turns against the angles
  double other_way = 0;      ///< as in AxisFit; 0 where the views have no say
  bool helix_falls = false;  ///< the views fit far better with the other sign of the helix
  CutSides cut{};
  bool stripes = false;
  double jitter = 0;  ///< rms, in columns
};

}  // namespace ff::tomo
