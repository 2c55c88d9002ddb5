// How wide a field holds the object. A header's field of view says what to show, not where the
// signal is.
#pragma once

#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/scan/scan_input.hpp"

namespace ff::mri {

constexpr std::array<double, 4> pad_choices{1, 1.25, 1.5, 2};

struct FoundPad {
  double pad = 1;
  double before =
      0;  ///< the share of k-space's centre that an image without padding leaves unexplained
  double after = 0;
};

/// Reconstructs the centre of k-space at low resolution, each time with maps of its own. If the
/// widest of the pad_choices is clearly better than none, it takes the narrowest whose residual is
/// within 5 % of the least. It looks at up to three slices, and not at one whose centre of k-space
/// is undersampled. Collective.
FoundPad find_pad(const Run& run, const ScanInput& input, const CoilMixing& whitening);

}  // namespace ff::mri
