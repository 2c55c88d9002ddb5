// How a tomography job fits into its ranks' memory.
#pragma once

#include "src/core/memory_plan.hpp"
#include "src/tomo/prepare/projection_feed.hpp"
#include "src/tomo/projector.hpp"

namespace ff::tomo {

/// What a rank holds for a task, if it takes all of its share at once.
struct Footprint {
  Task task;
  ProjectorSettings projector;
  int volumes = 1;
  int projections = 1;
  const ScanInput* input = nullptr;
  bool streams = true;                             ///< whether the job can go in passes
  std::function<Index(const Share&)> filtering{};  ///< bytes
};

/// A *pass* is what all ranks hold at once, a *share* is one rank's part of it, and a *chunk* is
/// what one call of the projector makes of a share. Passes follow each other along the result's
/// first axis: slices, or for `project` views. Where a back-projection's views do not fit at once,
/// each range of slices takes a pass for each range of views.
struct Schedule {
  Task task;
  GridShape grid;
  Index length;  ///< of a pass, along the result's first axis
  int view_range_count = 1;

  /// The first grid that needs only one pass; failing that, the schedule that reads least; failing
  /// that too, the one that needs the least memory.
  static Schedule choose(const Geometry& geometry, const Footprint& footprint, Split split,
                         int ranks, Index room);

  /// The one that needs the least memory. It takes no search.
  static Schedule leanest(const Geometry& geometry, const Footprint& footprint, Split split,
                          int ranks);

  /// The most slices in a chunk.
  static Index chunk_length(Device device) { return 2 * planes_per_pass(device); }

  [[nodiscard]] std::vector<Range> passes(const Geometry& geometry) const;

  /// The ranges of views from that one on.
  [[nodiscard]] std::vector<Range> view_ranges(const Geometry& geometry, Index first = 0) const;

  /// With the first range of views, unless another is given.
  [[nodiscard]] Shares shares(const Geometry& geometry, Range pass,
                              std::optional<Range> view_range = {}) const;

  /// The most that any pass needs. Once a few passes need more than `room`, the rest are left out.
  [[nodiscard]] std::vector<RankPlan> plans(const Geometry& geometry, const Footprint& footprint,
                                            Index room) const;
};

}  // namespace ff::tomo
