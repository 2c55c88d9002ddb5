// How ranks divide EMC. They form a grid: each row of it holds a share of the frames, and each
// column a share of the rotations.
#pragma once

#include "src/emc/local_search.hpp"
#include "src/emc/products.hpp"

namespace ff::emc {

enum class Split : std::uint8_t { automatic, rotations, frames };

/// How many frames a rank takes at once, and the memory that it then needs.
struct Blocking {
  /// Chooses the largest block of frames that is worth having and fits in `room` bytes, where that
  /// many ranks have a share of the frames of these sizes, and divide the rotations. A run that
  /// refines gives its `fine` sampling too.
  Blocking(Device device, ModelGrid model_grid, const Sampling& sampling,
           const std::vector<GroupSizes>& share, int ranks, Index room,
           const Sampling* fine = nullptr);

  [[nodiscard]] Index bytes(Index hypotheses) const;

  ModelGrid grid;
  ProductSizes sizes;  ///< of the rank with the most hypotheses
  Index spares;        ///< extra copies of the Merger's sums, which make merging faster
  Index frame_bytes = 0;
  std::optional<LocalSizes> local;  ///< its memory takes the place of the products'
};

/// All that decides how a job is divided.
struct Workload {
  Device device;
  ModelGrid grid;
  const Sampling& sampling;
  std::vector<GroupSizes> frames;  ///< of all ranks together
  Split split;
  Index room;                      ///< in bytes, on each rank
  const Sampling* fine = nullptr;  ///< if the run refines; ranks then divide only the frames

  /// Where the frames of a detector are alike in their number of entries.
  [[nodiscard]] Blocking blocking_on(GridShape ranks) const;

  /// A model of an early iteration's time on H200s.
  [[nodiscard]] double seconds_on(GridShape ranks) const;

  /// The fastest that fits, or else the one that comes nearest to fitting.
  [[nodiscard]] GridShape grid_of(int ranks) const;
};

}  // namespace ff::emc
