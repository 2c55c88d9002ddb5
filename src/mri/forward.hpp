// The SENSE operator on an image: its samples [coil, sample] along a trajectory.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/mri/coils/coil_share.hpp"

namespace ff::mri {

struct ForwardSettings {
  TrajectorySettings trajectory;
  Source maps;  ///< [coil, z, y, x]; without maps, the input holds an image for each coil
  NufftSettings nufft;

  void declare(Options& options);
};

struct ForwardPlan {
  ForwardSettings settings;  ///< with the defaults filled in
  Source image;              ///< [1, z, y, x]; null without maps
  Source per_coil;           ///< [coil, z, y, x], of the maps or else of the images
  Trajectory trajectory;
  Grid grid;
  int coil_batch;

  [[nodiscard]] Shape shape() const { return {per_coil->shape()[0], std::ssize(trajectory)}; }
};

/// `scan` comes from scan_of_trajectory. Collective, as is the next.
ForwardPlan plan_forward(const Run& run, const Source& image, const Scan& scan,
                         ForwardSettings settings);

void forward(const Run& run, const ForwardPlan& plan, ArraySink& samples);

/// As plan_coils, for one forward transform of that many samples on that grid.
int plan_forward_coils(const Run& run, Index coils, const Grid& grid, Index samples,
                       int largest_batch);

}  // namespace ff::mri
