// Finding how a sample deformed, from a scan that is several tomograms in a row (Odstrcil et al.,
// Nature Communications 10, 2600, 2019). Optical flow goes from coarse voxels to fine.
#pragma once

#include "src/core/options.hpp"
#include "src/tomo/align/binned_views.hpp"
#include "src/tomo/align/matcher.hpp"
#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {

struct DeformSearchOptions {
  std::optional<Index> blocks;
  std::optional<double> smoothing;
  std::optional<Index> bin;

  void declare(Options& options);
};

struct FoundDeformation {
  KeyFields field;            ///< zeros, on one node, for a sample that seems rigid
  CheckpointSection section;  ///< checkpoints hold the field while this lives
};

/// For the volume of a rigid `geometry`. A resumed job has the field from its checkpoint, and a dry
/// run gets one of the right size. Throws InputError unless the scan is circular, and each block
/// spans half a turn. Collective.
std::shared_ptr<const FoundDeformation> find_deformation(const Run& run, const ScanInput& input,
                                                         const Geometry& geometry,
                                                         const MatchSettings& matching,
                                                         DeformSearchOptions& options);

}  // namespace ff::tomo
