// The SENSE operator on an image: its samples [coil, sample] along a trajectory.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/mri/coils/coil_share.hpp"

namespace ff::mri {

struct ForwardSettings {
  TrajectorySettings trajectory;
  Source maps;  ///< [coil, z, y, x]; without maps, the input holds an image for each coil
  FieldSettings field;
  NufftSettings nufft;

  void declare(Options& options);
};

struct ForwardPlan {
  ForwardSettings settings;      ///< with the defaults filled in
  std::vector<Source> images;    ///< [1, z, y, x] for each set of maps; none without maps
  std::vector<Source> per_coil;  ///< [coil, z, y, x], of each set of maps or else of the images
  SampleLayout layout;
  std::optional<FieldMap> field;
  Encoding encoding;
  int coil_batch;

  [[nodiscard]] Shape shape() const {
    return {per_coil[0]->shape()[0], std::ssize(layout.positions)};
  }
};

/// `scan` comes from scan_of_trajectory. Collective, as is the next.
ForwardPlan plan_forward(const Run& run, const Source& image, const Scan& scan,
                         ForwardSettings settings);

void forward(const Run& run, const ForwardPlan& plan, ArraySink& samples);

/// As plan_coils, for one forward transform of that many samples with that many sets of maps.
int plan_forward_coils(const Run& run, Index coils, const Encoding& encoding, Index samples,
                       Index sets);

}  // namespace ff::mri
