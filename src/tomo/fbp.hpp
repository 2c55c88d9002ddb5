// Filtered back-projection: f = sum over views of (angle weight / ray spacing) (ramp * p).
#pragma once

#include "src/tomo/geometry.hpp"

namespace ff::tomo {

enum class Filter : std::uint8_t { ram_lak, shepp_logan, cosine, hamming, hann };

/// The windowed ramp at the frequencies 0, ..., length / 2 of rows padded to `length`.
std::vector<float> filter_response(Filter filter, Index length);

/// Filters and weights `views` of the scan in place, for an unweighted back-projection.
void filter_projections(const Geometry& geometry, Range views, Filter filter,
                        const View<float>& projections);

}  // namespace ff::tomo
