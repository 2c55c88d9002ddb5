#pragma once

#include "kernels/core/array.hpp"

namespace ff::mri {

/// An object for simulated scans, as an image [z, y, x].
Array<Complex> draw_specimen(const Shape& shape, Device device);

/// Another: a citrus fruit, with its peel, the thin walls between its segments, and pips.
Array<Complex> draw_fruit(const Shape& shape, Device device);

/// The specimen as a sum of tissues, each of which has a brightness of its own.
constexpr Index tissue_count = 7;

/// One of them, [z, y, x].
Array<Complex> draw_tissue(Index tissue, const Shape& shape, Device device);

enum class Dynamics : std::uint8_t { none, uptake, inversion };

/// The factor on each tissue at each of some evenly spaced times, [tissue, time].
std::vector<double> tissue_curves(Dynamics dynamics, Index times);

constexpr Index inversion_terms = 4;

/// Orthonormal rows [term, time] that span those of an inversion, for T1 from 0.2 to 2.5 s.
std::vector<double> inversion_basis(Index times);

}  // namespace ff::mri
