// How a tomography job is spread over the ranks.
#pragma once

#include "jobs/tomo/schedule.hpp"

namespace ff::jobs {

struct ComputeSettings {
  tomo::Split split = tomo::Split::automatic;
  std::optional<tomo::Precision> precision;

  void declare(Options& options);

  /// Settles the precision, which is full by default where the user has asked for the transpose.
  tomo::ProjectorSettings projector(const Context& context, tomo::BackProjection back,
                                    bool exact = false);
};

struct Partition {
  /// Divides the work, reports that, and checks that it fits in memory. Collective.
  static Partition plan(const Context& context, const tomo::Geometry& geometry, tomo::Split split,
                        const Footprint& footprint, bool dry_run);

  RankGrid grid;
  Schedule schedule;
};

/// Throws InputError unless the array has that shape. `owner` is like "the volume is".
io::Source shaped(io::Source array, const Shape& shape, std::string_view owner);

/// Reads a box of a volume or a mask. Non-finite values become 0, with a warning. `holders` are the
/// ranks whose boxes make up the array. Collective.
Array<float> load_finite(const Context& context, const io::Source& source, const Box& box,
                         const Communicator& holders);

}  // namespace ff::jobs
