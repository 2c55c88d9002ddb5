// The transfer function as a short separable sum, T[y, x] = sum over r of U[r, y] V[r, x].
//
// A field of N pixels meets T's impulse response only at offsets below N. So the filter that T
// defines on one padded plane can be applied on any other of 2 N or more, by transforming each
// factor to its 1-D response, cropping that, and transforming it at the other length. A convention
// such as Openholo's may fix a padded size with large prime factors. With the series, the FFTs can
// run at a fast size and give the same result.
#pragma once

#include <optional>

#include "kernels/holo/transfer.hpp"

namespace ff::holo {

constexpr int most_series_terms = 128;

/// How many terms give T to float32's rounding: 5 to 30 for usual displays. There is no such series
/// where T has an edge, from a window, a band limit or evanescent waves.
std::optional<int> series_terms(const Transfer& transfer);

/// The factors [term, bin] on the plane `moved`, of T as it is on `padded`, with the scale of the
/// inverse transform. The vertical bins come first, and both are in their natural order.
std::vector<Cx> series_factors(const Transfer& transfer, const Shape& field, const Shape& padded,
                               const Shape& moved);

}  // namespace ff::holo
