// How a tomography job fits into its ranks' memory.
#pragma once

#include "src/core/memory_plan.hpp"
#include "src/tomo/prepare/projection_feed.hpp"
#include "src/tomo/projector.hpp"
#include "src/tomo/step_model.hpp"

namespace ff::tomo {

/// What a rank holds for a task, if it takes all of its share at once.
struct Footprint {
  Task task;
  ProjectorSettings projector;
  int volumes = 1;                                 ///< arrays of its slab's size, or its piece's
  int projections = 1;                             ///< arrays of its projections' size
  const ScanInput* input = nullptr;                ///< null for a forward projection
  bool streams = true;                             ///< whether the job can go in passes
  std::function<Index(const Share&)> filtering{};  ///< the bytes that FBP's filter needs
  bool may_stage = false;                          ///< whether its vectors may lie on the host
  bool has_subsets = false;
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
  std::optional<Staging> staging{};  ///< where the vectors lie on the host

  /// Returns the fastest grid that fits `room` bytes per rank in one pass; failing that, the
  /// schedule that fits and reads least; failing that too, the one that needs the least memory.
  static Schedule choose(const Geometry& geometry, const Footprint& footprint, Split split,
                         int ranks, Index room);

  /// The fastest schedule with its vectors in `host_room` bytes on each rank's host, if there is
  /// one.
  static std::optional<Schedule> staged(const Geometry& geometry, const Footprint& footprint,
                                        Split split, int ranks, Index room, Index host_room);

  /// The schedule that needs the least memory. It takes no search.
  static Schedule leanest(const Geometry& geometry, const Footprint& footprint, Split split,
                          int ranks);

  /// The most slices in a chunk.
  static Index chunk_length(Device device) { return 2 * planes_per_pass(device); }

  [[nodiscard]] std::vector<Range> passes(const Geometry& geometry) const;

  /// The ranges of views that the passes take, from view `first` on.
  [[nodiscard]] std::vector<Range> view_ranges(const Geometry& geometry, Index first = 0) const;

  /// Every rank's share of a pass. It has the first range of views, unless another is given.
  [[nodiscard]] Shares shares(const Geometry& geometry, Range pass,
                              std::optional<Range> view_range = {}) const;

  /// For Task::iterate, over all passes.
  [[nodiscard]] StepTime step_time(const Geometry& geometry, const Footprint& footprint) const;

  /// Of a staged schedule, on the rank that needs most.
  [[nodiscard]] Index host_bytes(const Geometry& geometry, Footprint footprint) const;

  /// Each rank's peak memory on its device, over all passes. If a sample of the passes already
  /// needs more than `room`, the rest are not looked at.
  [[nodiscard]] std::vector<RankPlan> plans(const Geometry& geometry, const Footprint& footprint,
                                            Index room) const;
};

}  // namespace ff::tomo
