#include "src/tomo/schedule.hpp"

#include <bit>
#include <cmath>
#include <map>

#include "kernels/core/boxes.hpp"
#include "src/tomo/spread_projector.hpp"

namespace ff::tomo {

namespace {

Index result_length(const Geometry& geometry, Task task) {
  return task == Task::project ? std::ssize(geometry.views) : geometry.volume[0];
}

/// The bytes that a pass needs on each slab's first rank, which has the most views.
std::vector<Index> needs_of(const Geometry& geometry, const Footprint& footprint,
                            const Schedule& schedule, Range pass) {
  const Task task = schedule.task;
  const Shares held = schedule.shares(geometry, pass);
  const bool in_passes = schedule.length < result_length(geometry, task);
  const Index thickest = ceil_div(schedule.length, schedule.grid.rows);
  const Index chunk = std::min(thickest, Schedule::chunk_length(footprint.projector.device));
  std::optional<ShareReader> reader;
  if (footprint.input != nullptr) reader.emplace(footprint.input->reader(geometry, held));
  const bool reads_ahead = reader && (in_passes || schedule.view_range_count > 1) &&
                           ProjectionFeed::reads_ahead(*footprint.input);

  // A projector's size takes a walk through all views to find, and most slabs are alike.
  std::map<std::pair<Index, Index>, Index> projector_sizes;
  const auto projector_bytes = [&](int rank) {
    const Share& share = held[rank];
    const auto spread = [&] {
      return SpreadProjector::bytes(geometry, held, schedule.grid, rank, footprint.projector);
    };
    if (share.banded) return spread();
    const auto [known, is_new] =
        projector_sizes.try_emplace({share.rows.size(), share.slices.size()});
    if (is_new)
      known->second = task == Task::iterate
                          ? spread()
                          : Projector::bytes(geometry, share, footprint.projector, task);
    return known->second;
  };

  std::vector<Index> needs;
  for (int rank = 0; rank < std::ssize(held); rank += schedule.grid.columns) {
    const Share& share = held[rank];
    // One more array of the result is held while it is written.
    const int writing = in_passes ? 1 : 0;
    Index slices = (footprint.volumes + (task == Task::project ? 0 : writing)) * share.piece.size();
    if (task == Task::backproject) {
      slices = (footprint.volumes + (chunk < thickest ? 1 : writing)) * chunk +
               (schedule.view_range_count > 1 ? thickest : 0);
    }
    const Index values = slices * geometry.volume[1] * geometry.volume[2] +
                         (footprint.projections + (task == Task::project ? writing : 0)) *
                             volume_of(projection_box(geometry, share)) +
                         (reads_ahead ? volume_of(reader->box_in_file(rank)) : 0);
    // Reading comes first, and needs none of the rest.
    const Index working =
        std::max(reader ? reader->bytes(rank) : 0,
                 (footprint.filtering ? footprint.filtering(share) : 0) + projector_bytes(rank));
    needs.push_back(values * Index{sizeof(float)} + working);
  }
  return needs;
}

/// As needs_of, on the device of a staged schedule.
std::vector<Index> needs_on_stage(const Geometry& geometry, const Footprint& footprint,
                                  const Schedule& schedule) {
  ProjectorSettings kernels = footprint.projector;
  kernels.staging = schedule.staging;
  std::vector<Index> needs;
  for (const Share& share :
       column_of(schedule.shares(geometry, {0, schedule.length}), schedule.grid, 0)) {
    needs.push_back(StagedProjector::bytes(geometry, {share.views, share.shadow, share.slices},
                                           kernels, footprint.has_subsets || share.banded ? 3 : 1));
  }
  return needs;
}

/// Thin slabs waste samples at their faces, and short chunks stage a slab more often.
std::optional<Schedule> with_thickest_slabs(Schedule schedule, const Geometry& geometry,
                                            const Footprint& footprint, Index room) {
  const Index slices = ceil_div(schedule.length, schedule.grid.rows);
  for (Index slabs = 1;; slabs += 1 + slabs / 8) {
    const Index thickness = ceil_div(slices, slabs);
    schedule.staging = {thickness, std::clamp<Index>(thickness / 2, 1, 128)};
    if (std::ranges::max(needs_on_stage(geometry, footprint, schedule)) <= room) return schedule;
    if (thickness == 1) return std::nullopt;
  }
}

/// A few passes, evenly spread from the first to the last. There may be thousands, and these show
/// quickly that a schedule does not fit.
std::vector<Range> sample_of(std::vector<Range> passes) {
  constexpr std::size_t gaps = 4;
  if (passes.size() <= gaps + 1) return passes;
  std::vector<Range> sample;
  for (std::size_t i = 0; i <= gaps; ++i) sample.push_back(passes[i * (passes.size() - 1) / gaps]);
  return sample;
}

/// Slabs that exchange bands save memory and sums of the volume, and waste some work.
std::vector<GridShape> fastest_first(std::vector<GridShape> grids, const Geometry& geometry,
                                     const Footprint& footprint) {
  if (footprint.task != Task::iterate || is_separable(geometry) || grids.size() == 1) return grids;
  std::map<int, double> seconds;  // by the slabs
  for (const GridShape grid : grids) {
    seconds[grid.rows] =
        Schedule{Task::iterate, grid, geometry.volume[0]}.step_time(geometry, footprint).total();
  }
  std::ranges::sort(grids, {},
                    [&](GridShape grid) { return std::pair(seconds.at(grid.rows), grid.rows); });
  return grids;
}

class ScheduleSearch {
 public:
  ScheduleSearch(const Geometry& geometry, const Footprint& footprint, std::vector<GridShape> grids)
      : geometry_(geometry), footprint_(footprint), grids_(std::move(grids)) {}

  [[nodiscard]] std::optional<Schedule> best_within(Index room) const {
    for (const GridShape grid : grids_) {
      if (fits(roomiest(grid), room)) return roomiest(grid);
    }
    if (!footprint_.streams || sampled_need(leanest()) > room) return std::nullopt;
    std::optional<Schedule> best;
    double least_cost = INFINITY;
    for (const GridShape grid : grids_) {
      double last_cost = INFINITY;
      for (int view_ranges = 1; view_ranges <= most_view_ranges(grid); view_ranges *= 2) {
        const std::optional<Schedule> next = longest_within(grid, view_ranges, room);
        if (!next) continue;
        // More slabs and more ranges of views have costs of their own, so they must gain clearly.
        constexpr double clear_gain = 0.9;
        const double cost = rows_taken(*next);
        if (cost >= clear_gain * std::exchange(last_cost, cost)) break;
        if (cost >= clear_gain * least_cost) continue;
        best = next;
        least_cost = cost;
      }
    }
    return best;
  }

  [[nodiscard]] Schedule leanest() const {
    std::vector<Schedule> all;
    for (const GridShape grid : grids_) {
      all.push_back(roomiest(grid));
      if (!footprint_.streams) continue;
      all.push_back({footprint_.task, grid, 1, 1});
      if (most_view_ranges(grid) > 1)
        all.push_back({footprint_.task, grid, 1, most_view_ranges(grid)});
    }
    std::vector<Index> needs(all.size());
    std::ranges::transform(all, needs.begin(),
                           [&](const Schedule& one) { return sampled_need(one); });
    return all[std::ranges::min_element(needs) - needs.begin()];
  }

 private:
  [[nodiscard]] Index need(const Schedule& schedule, Range pass) const {
    return std::ranges::max(needs_of(geometry_, footprint_, schedule, pass));
  }

  [[nodiscard]] Index sampled_need(const Schedule& schedule) const {
    Index most = 0;
    for (const Range pass : sample_of(schedule.passes(geometry_)))
      most = std::max(most, need(schedule, pass));
    return most;
  }

  [[nodiscard]] bool fits(const Schedule& schedule, Index room) const {
    return sampled_need(schedule) <= room &&
           std::ranges::all_of(schedule.passes(geometry_),
                               [&](Range pass) { return need(schedule, pass) <= room; });
  }

  /// The schedule when memory is ample: one pass, except for `project`. Its passes of views cost
  /// nothing, and let it write and save checkpoints as it goes.
  [[nodiscard]] Schedule roomiest(GridShape grid) const {
    constexpr Index usual_views = 256;
    const Index whole = result_length(geometry_, footprint_.task);
    const Index passes =
        footprint_.task == Task::project ? ceil_div(whole, usual_views * grid.columns) : 1;
    return {footprint_.task, grid, ceil_div(whole, passes)};
  }

  /// The most ranges that the views may be cut into, as a power of two.
  [[nodiscard]] int most_view_ranges(GridShape grid) const {
    if (footprint_.task != Task::backproject || footprint_.input->needs_all_views()) return 1;
    return static_cast<int>(
        std::bit_floor(std::max<std::size_t>(geometry_.views.size() / grid.columns, 1)));
  }

  [[nodiscard]] std::optional<Schedule> longest_within(GridShape grid, int view_ranges,
                                                       Index room) const {
    const auto with = [&](Index length) {
      return Schedule{footprint_.task, grid, length, view_ranges};
    };
    Index length = roomiest(grid).length;
    Index too_long = length + 1;
    while (!fits(with(length), room)) {
      if (length == 1) return std::nullopt;
      too_long = std::exchange(length, ceil_div(length, 2));
    }
    while (too_long - length > 1) {
      const Index middle = (length + too_long) / 2;
      (fits(with(middle), room) ? length : too_long) = middle;
    }
    const Index whole_vectors = planes_per_pass(footprint_.projector.device) * grid.rows;
    const Index rounded = length / whole_vectors * whole_vectors;
    const bool in_passes = length < roomiest(grid).length;
    return with(in_passes && rounded > 0 && fits(with(rounded), room) ? rounded : length);
  }

  /// Detector rows that the busiest rank reads, or makes, over all views and passes.
  [[nodiscard]] double rows_taken(const Schedule& schedule) const {
    const bool all_rows = footprint_.input != nullptr && footprint_.input->needs_all_rows();
    Index rows = 0;
    for (const Range pass : schedule.passes(geometry_)) {
      Index most = 0;
      for (const Share& share :
           Schedule{schedule.task, schedule.grid, schedule.length}.shares(geometry_, pass))
        most = std::max(most, share.views.size() * (all_rows ? geometry_.rows : share.rows.size()));
      rows += most;
    }
    return static_cast<double>(rows);
  }

  const Geometry& geometry_;
  const Footprint& footprint_;
  std::vector<GridShape> grids_;
};

}  // namespace

Schedule Schedule::choose(const Geometry& geometry, const Footprint& footprint, Split split,
                          int ranks, Index room) {
  const ScheduleSearch search(
      geometry, footprint,
      fastest_first(grids_for(geometry, footprint.task, split, ranks), geometry, footprint));
  for (const Index bytes : {with_margin(room), room}) {
    if (const std::optional<Schedule> found = search.best_within(bytes)) return *found;
  }
  return search.leanest();
}

// The ranks' slabs would be staged anew for each chunk of their bands, so the fewest are taken.
std::optional<Schedule> Schedule::staged(const Geometry& geometry, const Footprint& footprint,
                                         Split split, int ranks, Index room, Index host_room) {
  for (const GridShape grid : grids_for(geometry, footprint.task, split, ranks)) {
    const std::optional<Schedule> found = with_thickest_slabs(
        {footprint.task, grid, geometry.volume[0]}, geometry, footprint, with_margin(room));
    if (found && found->host_bytes(geometry, footprint) <= with_margin(host_room)) return found;
  }
  return std::nullopt;
}

Index Schedule::host_bytes(const Geometry& geometry, Footprint footprint) const {
  footprint.projector.staging = staging;
  return std::ranges::max(needs_of(geometry, footprint, *this, {0, length}));
}

Schedule Schedule::leanest(const Geometry& geometry, const Footprint& footprint, Split split,
                           int ranks) {
  return ScheduleSearch(geometry, footprint, grids_for(geometry, footprint.task, split, ranks))
      .leanest();
}

std::vector<Range> Schedule::passes(const Geometry& geometry) const {
  return split_range({0, result_length(geometry, task)}, length);
}

std::vector<Range> Schedule::view_ranges(const Geometry& geometry, Index first) const {
  const Index views = std::ssize(geometry.views);
  return split_range({first, views}, ceil_div(views, view_range_count));
}

Shares Schedule::shares(const Geometry& geometry, Range pass,
                        std::optional<Range> view_range) const {
  const Pass held = task == Task::project
                        ? Pass{pass, {0, geometry.volume[0]}}
                        : Pass{view_range ? *view_range : view_ranges(geometry).front(), pass};
  return decompose(geometry, task, grid, held);
}

StepTime Schedule::step_time(const Geometry& geometry, const Footprint& footprint) const {
  const StepTime first =
      modelled_step(geometry, shares(geometry, {0, length}), grid, footprint.projector.back);
  const double passes = static_cast<double>(geometry.volume[0]) / static_cast<double>(length);
  return {passes * first.computing, passes * first.waiting};
}

std::vector<RankPlan> Schedule::plans(const Geometry& geometry, const Footprint& footprint,
                                      Index room) const {
  const std::vector<Range> all = passes(geometry);
  std::vector<Index> most(grid.rows);
  const auto take_in = [&](const std::vector<Range>& some) {
    for (const Range pass : some) {
      std::ranges::transform(most,
                             staging ? needs_on_stage(geometry, footprint, *this)
                                     : needs_of(geometry, footprint, *this, pass),
                             most.begin(), std::ranges::max);
    }
  };
  const std::vector<Range> sample = sample_of(all);
  take_in(sample);
  if (sample.size() < all.size() && std::ranges::max(most) <= room) take_in(all);
  const Index pass_count = std::ssize(all) * std::ssize(view_ranges(geometry));
  std::vector<RankPlan> result;
  for (const Share& share : shares(geometry, all[0])) {
    result.push_back(
        {fmt::format("{}, {}, {}{}", describe_range("views", share.views),
                     describe_range("rows", share.rows), describe_range("slices", share.slices),
                     pass_count > 1 ? fmt::format(" (the first of {} passes)", pass_count) : ""),
         most[grid.row_of(static_cast<int>(result.size()))]});
  }
  return result;
}

}  // namespace ff::tomo
