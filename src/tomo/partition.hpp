// How a tomography job is spread over the ranks.
#pragma once

#include "src/tomo/schedule.hpp"

namespace ff::tomo {

struct ComputeSettings {
  Split split = Split::automatic;
  std::optional<Precision> precision;

  void declare(Options& options);

  /// Returns the projector's settings, and stores the precision. By default that is full with
  /// `exact`, which says that the user has asked for the transpose, and otherwise fast.
  ProjectorSettings projector(const Run& run, BackProjection back, bool exact = false);
};

/// The grid of ranks, and the passes in which it does the work.
struct Partition {
  /// Divides the work, reports that, and checks that it fits in memory. Collective.
  static Partition plan(const Run& run, const Geometry& geometry, Split split,
                        const Footprint& footprint);

  /// Whether some schedule fits in memory. Collective.
  static bool fits(const Run& run, const Geometry& geometry, Split split,
                   const Footprint& footprint);

  RankGrid grid;
  Schedule schedule;
};

/// Returns the array, or throws InputError unless it has that shape. `owner` introduces the shape
/// in the message, as in "the volume is".
Source shaped(Source array, const Shape& shape, std::string_view owner);

/// Reads a box of a volume or a mask. Non-finite values become 0, with a warning. `holders` are the
/// ranks whose boxes make up the array. Collective.
Array<float> load_finite(const Run& run, const Source& source, const Box& box,
                         const Communicator& holders, Device device);

}  // namespace ff::tomo
