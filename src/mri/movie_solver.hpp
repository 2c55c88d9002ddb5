// Solving the frames of each movie together, for
//   sum over t of |A_t x_t - y_t|^2 / 2 + ridge |x|^2 / 2 + lambda R(x) + lambda_space TV(x).
// All ranks are one team, whose groups divide the frames.
#pragma once

#include "src/mri/reconstruct.hpp"

namespace ff::mri {

/// Collective.
SeriesHistory solve_movies(const Run& run, const Plan& plan, ArraySink& images);

/// The device memory of a rank that has that many frames, beside that of one SeriesSolver.
Index bytes_of_movie(Device device, const Settings& settings, const ScanInput& input, Index sets,
                     Index frames, int coil_batch);

}  // namespace ff::mri
