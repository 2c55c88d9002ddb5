// What holography's workloads share.
#pragma once

#include "jobs/bench/bench.hpp"
#include "kernels/holo/rays.hpp"

namespace ff::jobs {

/// Noise [v, u, y, x, RGB], of the workload's size as the settings change it.
Array<std::uint8_t> hashed_views(const BenchSettings& settings, holo::Hogels hogels);

/// Flat indices. The first is where the peers' check values lie.
std::vector<Index> probed_pixels(const Shape& plane);

}  // namespace ff::jobs
