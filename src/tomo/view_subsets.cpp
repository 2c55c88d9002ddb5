#include "src/tomo/view_subsets.hpp"

#include <bit>
#include <numeric>

#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {
namespace {

std::vector<Index> in_bit_reversed_order(Index count) {
  std::vector<Index> order{0};
  for (auto step = static_cast<Index>(std::bit_ceil<std::uint64_t>(count) / 2); step > 0;
       step /= 2) {
    for (const Index earlier : std::vector(order)) order.push_back(earlier + step);
  }
  std::erase_if(order, [&](Index number) { return number >= count; });
  return order;
}

/// The views from `first` on become those that lie `sources` beyond it.
Geometry with_views_moved(const Geometry& geometry, Index first,
                          const std::vector<Index>& sources) {
  Geometry moved = geometry;
  const auto deformation =
      geometry.deformation ? std::make_shared<Deformation>(*geometry.deformation) : nullptr;
  moved.deformation = deformation;
  for (Index place = 0; place < std::ssize(sources); ++place) {
    moved.views[first + place] = geometry.views[first + sources[place]];
    if (deformation)
      deformation->times[first + place] = geometry.deformation->times[first + sources[place]];
  }
  return moved;
}

}  // namespace

ViewSubsets::ViewSubsets(const Geometry& geometry, const std::vector<double>& degrees, Index count,
                         const Shares& shares, const RankGrid& grid, ProjectorSettings kernels) {
  const Share& share = shares.at(grid.all.rank());
  const Index views = std::ssize(geometry.views);
  std::vector<Index> by_angle(views);
  std::iota(by_angle.begin(), by_angle.end(), 0);
  if (count > 1 && !degrees.empty()) by_angle = in_order_of_angle(degrees);
  for (const Index first : in_bit_reversed_order(count)) {
    const Index begin = std::ssize(sources_);
    for (Index rank = first; rank < views; rank += count) {
      const Index own = by_angle[rank] - share.views.begin;
      if (own >= 0 && own < share.views.size()) sources_.push_back(own);
    }
    subsets_.push_back(
        {nullptr,
         {begin, std::ssize(sources_)},
         static_cast<float>(views) / static_cast<float>(ceil_div(views - first, count))});
  }
  std::optional<Geometry> moved;
  if (count > 1) moved = with_views_moved(geometry, share.views.begin, sources_);
  for (const Subset& subset : subsets_) {
    projectors_.emplace_back(moved ? *moved : geometry, shares,
                             subset.items.shifted(share.views.begin), grid, kernels,
                             projectors_.empty() ? nullptr : &projectors_.front());
  }
}

// Each cycle of the permutation passes through one spare view.
void ViewSubsets::reorder(const View<float>& views) const {
  if (views.size() == 0 || subsets_.size() == 1) return;
  const auto view = [&](Index number) { return views.part({number, number + 1}); };
  const Array<float> spare(view(0).shape(), views.device());
  std::vector<bool> is_placed(sources_.size());
  for (Index start = 0; start < std::ssize(sources_); ++start) {
    if (is_placed[start]) continue;
    copy(view(start), spare);
    for (Index place = start; !is_placed[place]; place = sources_[place]) {
      copy(sources_[place] == start ? View<float>(spare) : view(sources_[place]), view(place));
      is_placed[place] = true;
    }
  }
}

Subsets ViewSubsets::masked_by(const View<const float>& volume_mask,
                               const View<const float>& data_mask) {
  for (std::size_t number = 0; number < subsets_.size(); ++number) {
    Subset& subset = subsets_[number];
    subset.op = &masked_.emplace_back(projectors_[number], volume_mask,
                                      data_mask.given() ? data_mask.part(subset.items) : data_mask,
                                      masked_.empty() ? nullptr : &masked_.front());
  }
  return subsets_;
}

}  // namespace ff::tomo
