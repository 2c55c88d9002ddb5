// A share's views in subsets, each with its own projector.
#pragma once

#include <deque>

#include "src/solve/masked_operator.hpp"
#include "src/solve/subsets.hpp"
#include "src/tomo/spread_projector.hpp"

namespace ff::tomo {

/// Subset m is every `count`-th view of the whole scan from the m-th on, in the order of `degrees`
/// or else of the views. They are visited in bit-reversed order, so that each differs much from
/// the last. Ranks share each subset.
class ViewSubsets {
 public:
  ViewSubsets(const Geometry& geometry, const std::vector<double>& degrees, Index count,
              const Shares& shares, const RankGrid& grid, ProjectorSettings kernels);

  /// Puts the share's array [view, row, column], if it is given, in the order of the subsets.
  void reorder(const View<float>& views) const;

  /// The share's view that is then at that place.
  [[nodiscard]] Index view_at(Index place) const { return sources_.at(place); }

  /// Call it once. The masks may be absent, and must outlive this. That of the data is reordered.
  Subsets masked_by(const View<const float>& volume_mask, const View<const float>& data_mask);

 private:
  std::vector<Index> sources_;  ///< for each place, the share's view that goes there
  std::deque<SpreadProjector> projectors_;
  std::deque<MaskedOperator> masked_;
  Subsets subsets_;
};

}  // namespace ff::tomo
