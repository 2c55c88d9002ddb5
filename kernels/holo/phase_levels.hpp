// The phases that a modulator can show.
#pragma once

#include <cmath>

#include "kernels/core/backend.hpp"

namespace ff::holo {

struct PhaseLevels {
  int count = 256;
  const float* turns = nullptr;  ///< rising, from 0 to under 1; without them, evenly spaced from 0

  struct Nearest {
    int level;
    float offset;  ///< its phase less the one that was asked for, in turns
  };

  /// On the circle.
  [[nodiscard]] FF_HD Nearest nearest(float phase) const {
    const float wanted = phase - floorf(phase);
    if (turns == nullptr) {
      const float level = floorf(wanted * static_cast<float>(count) + 0.5F);
      return {static_cast<int>(level) < count ? static_cast<int>(level) : 0,
              level / static_cast<float>(count) - wanted};
    }
    int below = -1;
    int above = count;
    while (above - below > 1) {
      const int middle = (below + above) / 2;
      (turns[middle] <= wanted ? below : above) = middle;
    }
    const Nearest down = below < 0 ? Nearest{count - 1, turns[count - 1] - 1 - wanted}
                                   : Nearest{below, turns[below] - wanted};
    const Nearest up =
        above == count ? Nearest{0, turns[0] + 1 - wanted} : Nearest{above, turns[above] - wanted};
    return -down.offset < up.offset ? down : up;
  }
};

}  // namespace ff::holo
