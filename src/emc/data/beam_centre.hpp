// Where the beam meets a panel. By Friedel's law, frames are nearly the same at q and -q.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/core/shape.hpp"

namespace ff::emc {

struct BeamCentre {
  std::array<double, 2> place;  ///< row and column
  double mismatch;              ///< 1 less the correlation of the pixels with their mates
  double mismatch_at_start;
};

/// The point about which a sum of frames [y, x] is most symmetric, within a quarter of the panel
/// from `start`. Pixels that are NaN do not count. Nothing where too few have mates, or none
/// differ.
std::optional<BeamCentre> find_beam_centre(const std::vector<float>& powder, const Shape& shape,
                                           std::array<double, 2> start);

}  // namespace ff::emc
