// Samples that lie 1 / P apart along an axis see an image that repeats every P pixels.
#pragma once

#include "src/mri/scan/scan.hpp"

namespace ff::mri {

struct Period {
  Index pixels;
  bool centred = true;  ///< the samples lie at whole multiples of 1 / pixels
};

/// The period of a trajectory's column, which `scale` takes to cycles per pixel: the one that a
/// header has `stated`, or the image's `side`, or a longer one. Nothing where the samples are
/// irregular.
std::optional<Period> find_period(const SampleTable& table, Index column, double scale, Index side,
                                  std::optional<double> stated);

}  // namespace ff::mri
