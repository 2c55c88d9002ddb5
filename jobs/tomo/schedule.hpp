// How a tomography job fits into its ranks' memory.
#pragma once

#include "jobs/memory_plan.hpp"
#include "jobs/tomo/projection_feed.hpp"
#include "src/tomo/projector.hpp"

namespace ff::jobs {

/// What a rank holds for a task, if it takes all of its share at once.
struct Footprint {
  tomo::Task task;
  tomo::ProjectorSettings projector;
  int volumes = 1;
  int projections = 1;
  const ScanInput* input = nullptr;
  bool streams = true;                                   ///< whether the job can go in passes
  std::function<Index(const tomo::Share&)> filtering{};  ///< bytes
};

/// A job goes in passes along its result's first axis: slices, or for `project` views. A pass of
/// a back-projection may take the views in pieces, and it makes each slab in parts.
struct Schedule {
  tomo::Task task;
  GridShape grid;
  Index length;  ///< of a pass
  int view_range_count = 1;

  /// The first grid that needs only one pass; failing that, the schedule that reads least; failing
  /// that too, the one that needs the least memory.
  static Schedule choose(const tomo::Geometry& geometry, const Footprint& footprint,
                         tomo::Split split, int ranks, Index room);

  /// The one that needs the least memory. It takes no search.
  static Schedule leanest(const tomo::Geometry& geometry, const Footprint& footprint,
                          tomo::Split split, int ranks);

  /// The most slices in a part.
  static Index chunk_length(Device device) { return 2 * tomo::planes_per_pass(device); }

  [[nodiscard]] std::vector<Range> passes(const tomo::Geometry& geometry) const;

  /// The pieces of the views from that one on.
  [[nodiscard]] std::vector<Range> view_ranges(const tomo::Geometry& geometry,
                                               Index first = 0) const;

  /// With the first piece, unless another is given.
  [[nodiscard]] Shares shares(const tomo::Geometry& geometry, Range pass,
                              std::optional<Range> view_range = {}) const;

  /// The most that any pass needs. Once a few passes need more than `room`, the rest are left out.
  [[nodiscard]] std::vector<RankPlan> plans(const tomo::Geometry& geometry,
                                            const Footprint& footprint, Index room) const;
};

}  // namespace ff::jobs
