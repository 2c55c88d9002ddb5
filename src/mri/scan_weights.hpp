// The density weights of a whole scan.
#pragma once

#include "src/mri/sampling.hpp"

namespace ff::mri {

/// Calls take(where in the scan, their weights on the host) for each readout of those series.
void weigh_readouts(Device device, const ScanInput& input, const Weighting& weighting, Range series,
                    const std::function<void(Range, const View<const float>&)>& take);

}  // namespace ff::mri
