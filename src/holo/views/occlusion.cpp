#include "src/holo/views/occlusion.hpp"

#include <cmath>

#include "kernels/solve/vector_ops.hpp"

namespace ff::holo {
namespace {

/// The view of `to` is `steps` further along that axis.
void add_votes(const Matches& from, const Matches& to, const Shape& size, std::size_t axis,
               float steps, OcclusionVotes& votes) {
  std::vector<Bounds> landed(from.disparity.size(), {INFINITY, -INFINITY});
  for (Index pixel = 0; pixel < std::ssize(landed); ++pixel) {
    const float disparity = from.disparity[pixel];
    const Index shift = std::lround(-disparity * steps);
    const Index place = (axis == 0 ? pixel / size[1] : pixel % size[1]) + shift;
    if (!is_sure(from, pixel) || place < 0 || place >= size[axis]) continue;
    Bounds& met = landed[pixel + shift * (axis == 0 ? size[1] : 1)];
    met = {std::min(met.lower, disparity), std::max(met.upper, disparity)};
  }
  for (std::size_t pixel = 0; pixel < landed.size(); ++pixel) {
    const float gap = landed[pixel].upper - landed[pixel].lower;
    if (!(gap * std::abs(steps) >= 2)) continue;
    if (std::abs(to.disparity[pixel] - landed[pixel].upper) < gap / 4) ++votes.larger;
    if (std::abs(to.disparity[pixel] - landed[pixel].lower) < gap / 4) ++votes.smaller;
  }
}

}  // namespace

OcclusionVotes count_occlusions(GreyViews& views, const GridSample& sample, const Shape& size,
                                Device device) {
  OcclusionVotes votes;
  for (const std::size_t axis : {0, 1}) {
    // The end of a single line has only one arm, which occlusion itself misleads.
    const bool single = sample.counts[1 - axis] == 1;
    if (sample.counts[axis] < (single ? 5 : 2)) continue;
    const Index inset = single ? std::min<Index>((sample.counts[axis] - 3) / 2, 2) : 0;
    const Index steps = sample.counts[axis] - 1 - 2 * inset;
    const auto map_at = [&](Index end) {
      return Cross(views, sample, axis == 0 ? end : sample.counts[0] / 2,
                   axis == 1 ? end : sample.counts[1] / 2, size, {}, device)
          .disparities();
    };
    const Matches first = map_at(inset);
    const Matches second = map_at(inset + steps);
    add_votes(first, second, size, axis, static_cast<float>(steps), votes);
    add_votes(second, first, size, axis, -static_cast<float>(steps), votes);
  }
  return votes;
}

}  // namespace ff::holo
