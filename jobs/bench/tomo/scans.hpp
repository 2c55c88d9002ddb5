// The scans of tomography's benchmarks.
#pragma once

#include "jobs/bench/bench.hpp"
#include "src/tomo/reconstruct.hpp"

namespace ff::jobs {

struct TomoWorkload {
  Shape projections;  ///< [view, row, column]
  Shape volume;
  double degrees;  ///< that the views span
  tomo::BeamSettings beam{};
  std::vector<double> tilt{};

  [[nodiscard]] tomo::Plan plan(const Run& run, const BenchSettings& settings,
                                const std::string& method) const;
};

/// A volume of 512^3 voxels on 768^2 pixels, with every size times `scale`.
TomoWorkload full_turn(const BenchSettings& settings, Index views, const tomo::BeamSettings& beam,
                       Index scale = 1);

/// T2's, likewise.
TomoWorkload cone_scan(const BenchSettings& settings, Index scale = 1);

}  // namespace ff::jobs
