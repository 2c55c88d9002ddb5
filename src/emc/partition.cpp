#include "src/emc/partition.hpp"

#include "comm/link_model.hpp"

namespace ff::emc {

Blocking::Blocking(Device device, ModelGrid model_grid, const Sampling& sampling,
                   const std::vector<GroupSizes>& share, int ranks, Index room,
                   const Sampling* fine)
    : grid(model_grid),
      sizes{std::max(sampling.count_of(0, ranks), sampling.count_of(ranks - 1, ranks)),
            sampling.modes(),
            0,
            0,
            1,
            ranks},
      spares(Merger::spares_for(device, grid, sampling.modes())) {
  for (const GroupSizes& group : share) {
    sizes.good_pixels = std::max(sizes.good_pixels, group.good_pixels);
    sizes.pixels = std::max(sizes.pixels, group.pixels);
    sizes.block = std::max(sizes.block, group.frames);
    frame_bytes += group.entries * Index{sizeof(Entry)} +
                   (group.frames + 1) * Index{sizeof(Index)} +
                   group.pixels * Index{sizeof(Pixel) + sizeof(int)};
    if (!group.has_background) continue;
    sizes.background_frames = std::max({sizes.background_frames, group.frames, Index{1}});
    frame_bytes += group.pixels * Index{sizeof(float)};
  }
  const Index frames = sizes.block;
  constexpr Index least_block = 64;
  // More ranks have fewer hypotheses each, so a block needs more frames to be worth its fixed
  // costs.
  const Index wanted = std::min(sizes.block, frames_per_block(device) * std::min(ranks, 8));
  const auto fit_block = [&] {
    sizes.block = wanted;
    while (sizes.block > least_block && bytes(sizes.hypotheses) > room)
      sizes.block = ceil_div(sizes.block, 2);
  };
  fit_block();
  // Spare copies are not worth a much smaller block.
  if (bytes(sizes.hypotheses) > room || 4 * sizes.block < wanted) {
    spares = 0;
    fit_block();
  }
  if (fine != nullptr)
    local.emplace(device, grid, *fine, frames, sizes.good_pixels, sizes.pixels,
                  room - (bytes(sizes.hypotheses) - sizes.bytes()));
}

Index Blocking::bytes(Index hypotheses) const {
  ProductSizes own = sizes;
  own.hypotheses = hypotheses;
  return frame_bytes + std::max(own.bytes(), local ? local->bytes() : 0) +
         sizes.modes * grid.voxels() *
             (2 * Index{sizeof(float)} + (1 + spares) * Index{sizeof(Merged)});
}

Blocking Workload::blocking_on(GridShape ranks) const {
  std::vector<GroupSizes> share = frames;
  for (GroupSizes& group : share) {
    group.frames = ceil_div(group.frames, ranks.rows);
    group.entries = ceil_div(group.entries, ranks.rows);
  }
  return {device, grid, sampling, share, ranks.columns, room, fine};
}

// From the benchmark E1: laying a frame out and judging it take as long as its products with 610
// hypotheses, and expanding and merging a slice as long as its products with 10,000 frames.
double Workload::seconds_on(GridShape ranks) const {
  const int all = ranks.rows * ranks.columns;
  const auto hypotheses = static_cast<double>(sampling.count_of(0, ranks.columns));
  double seconds = 0;
  for (const GroupSizes& group : frames) {
    const Index own = ceil_div(group.frames, ranks.rows);
    seconds += 5.1e-15 * static_cast<double>(group.pixels) *
               (static_cast<double>(own) * (hypotheses + 610) + 10000 * hypotheses);
    if (ranks.columns > 1)
      seconds += link_among(ranks.columns, all).seconds(own * ranks.columns * Index{sizeof(Tally)});
  }
  const Index sums = sampling.modes() * grid.voxels() * Index{sizeof(Merged)};
  return seconds + (all > 1 ? link_among(all, all).seconds(2 * (sums - sums / all)) : 0);
}

GridShape Workload::grid_of(int ranks) const {
  if (split == Split::rotations) return {1, ranks};
  if (split == Split::frames || fine != nullptr) return {ranks, 1};
  return std::ranges::min(grids_of(ranks), {}, [&](GridShape shape) {
    const Blocking blocking = blocking_on(shape);
    return std::pair(std::max(blocking.bytes(blocking.sizes.hypotheses), room), seconds_on(shape));
  });
}

}  // namespace ff::emc
