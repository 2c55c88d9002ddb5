// How a tomography job is spread over the ranks.
#pragma once

#include "jobs/job.hpp"
#include "src/tomo/projector.hpp"

namespace ff::jobs {

struct ComputeSettings {
  tomo::Split split = tomo::Split::automatic;
  tomo::Precision precision = tomo::Precision::fast;

  void declare(Options& options);
};

/// What a rank holds at once, beside its projector.
struct Footprint {
  int volumes = 1;
  int projections = 1;
  bool filters = false;
};

struct Partition {
  /// Divides the work, reports that, and checks that it fits in memory. Collective.
  static Partition plan(const Context& context, const tomo::Geometry& geometry, tomo::Task task,
                        tomo::Split split, Footprint footprint, bool dry_run);

  RankGrid grid;
  tomo::Share share;
};

/// Reads a box of a volume or a mask. Non-finite values become 0, with a warning. `holders` are the
/// ranks whose boxes make up the array. Collective.
Array<float> load_finite(const Context& context, const io::ArraySource& source, const Box& box,
                         const Communicator& holders);

}  // namespace ff::jobs
