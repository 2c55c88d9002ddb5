#include "kernels/tomo/slice/forward_tiles.hpp"

#include <span>
#include <tuple>

namespace ff::tomo {
namespace {

/// Of views in the order of their slopes, in a band of that many lines.
int window_of(std::span<const ForwardView> views, Index band) {
  const Fixed rays = std::ranges::max(views, {}, &ForwardView::per_ray).per_ray * tile_rays;
  const Fixed drift = (views.back().per_line - views.front().per_line) * (band / 2 + 1);
  return whole_part(rays + drift) + product_taps + 2;
}

/// Adds the tiles of those rays that meet both the volume and the detector, in any band.
void add_group(std::span<const ForwardView> views, Index band, const SliceGeometry& geometry,
               ForwardTiling& all) {
  const bool along_y = views.front().lines_run_along_y;
  ForwardGroup group{{}, std::ranges::min(views, {}, &ForwardView::per_ray).per_ray * tile_rays, 0};
  for (std::size_t place = 0; place < group_views; ++place) {
    group.views[place] = views[std::min(place, views.size() - 1)];
    if (place >= views.size()) group.views[place].view = -1;
  }
  const Fixed steepest = std::max(-views.front().per_line, views.back().per_line);
  const Fixed margin = steepest * (band / 2 + 1) + to_fixed(1);
  Fixed low = INT64_MAX;
  Fixed high = INT64_MIN;
  for (const ForwardView& view : views) {
    const Fixed drift = view.per_line * band * all.bands;
    low = std::min(low, view.offset + std::min<Fixed>(drift, 0));
    high =
        std::max(high, view.offset + std::max<Fixed>(drift, 0) + view.per_ray * geometry.columns);
  }
  const Fixed end = std::min(high, (((along_y ? geometry.ny : geometry.nx) - 1) << 32) + margin);
  for (Fixed start = std::max(low, -margin); start < end; start += group.stretch) {
    all.tiles.push_back({start, static_cast<int>(all.groups.size())});
    ++group.tiles;
  }
  all.groups.push_back(group);
}

/// Also returns its cost, in positions that are copied.
std::pair<ForwardTiling, Index> tile_in_bands(int bands, std::span<const ForwardView> views,
                                              const SliceGeometry& geometry, int widest) {
  constexpr Index per_line = 120;
  constexpr Index per_block = 5000;
  ForwardTiling all{bands, {}, {}};
  Index cost = 0;
  while (!views.empty()) {
    const bool along_y = views.front().lines_run_along_y;
    const Index band = ceil_div(along_y ? geometry.nx : geometry.ny, bands);
    std::size_t count = 1;
    while (count < std::min<std::size_t>(views.size(), group_views) &&
           views[count].lines_run_along_y == along_y &&
           window_of(views.first(count + 1), band) <= widest)
      ++count;
    const int window = window_of(views.first(count), band);
    add_group(views.first(count), band, geometry, all);
    all.window = std::max(all.window, window);
    cost += Index{bands} * all.groups.back().tiles * (band * (per_line + window) + per_block);
    views = views.subspan(count);
  }
  return {all, cost};
}

}  // namespace

ForwardTiling tile_forward(const SliceGeometry& geometry, int widest) {
  std::vector<ForwardView> views = forward_table(geometry);
  std::ranges::sort(views, {}, [](const ForwardView& view) {
    return std::tuple(view.lines_run_along_y, view.per_line, view.view);
  });
  const auto fewest =
      static_cast<int>(ceil_div(std::max(geometry.ny, geometry.nx), most_band_lines));
  auto best = tile_in_bands(fewest, views, geometry, widest);
  for (int bands = 2 * fewest; bands <= 16 * fewest; bands *= 2) {
    auto other = tile_in_bands(bands, views, geometry, widest);
    if (other.second < best.second) best = std::move(other);
  }
  return best.first;
}

}  // namespace ff::tomo
