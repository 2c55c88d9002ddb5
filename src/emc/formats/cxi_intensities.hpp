// Turning a CXI file's frames into intensities with the beam in the middle.
#pragma once

#include "src/emc/formats/cxi.hpp"
#include "src/emc/formats/cxi_facts.hpp"

namespace ff::emc {

/// Applies data_dark, data_type and is_fft_shifted to the frames. Throws InputError where the
/// frames are no diffraction patterns.
void make_centred_intensities(const CxiFacts& facts, RawFrames& raw);

/// Moves pixel (0, 0) of each frame [frame, y, x] to (rows / 2, columns / 2), as numpy's fftshift.
Source with_quadrants_swapped(Source frames);

}  // namespace ff::emc
