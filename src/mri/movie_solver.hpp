// Solving the frames of each movie together, for
//   sum over t of |A_t x_t - y_t|^2 / 2 + ridge |x|^2 / 2 + lambda R(x) + lambda_space TV(x).
// All ranks are one team, whose groups divide the frames.
#pragma once

#include "src/mri/reconstruct.hpp"

namespace ff::mri {

/// Collective.
SeriesHistory solve_movies(const Run& run, const Plan& plan, ArraySink& images);

/// The device memory for each of a rank's frames, beside that of one SeriesSolver.
Index movie_bytes_per_frame(const Settings& settings, const ScanInput& input, Index sets,
                            int coil_batch);

}  // namespace ff::mri
