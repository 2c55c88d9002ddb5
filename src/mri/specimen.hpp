#pragma once

#include "kernels/core/array.hpp"

namespace ff::mri {

/// An object for simulated scans, as an image [z, y, x].
Array<Complex> draw_specimen(const Shape& shape, Device device);

}  // namespace ff::mri
