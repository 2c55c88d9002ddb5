#include "src/mri/partition.hpp"

#include "comm/link_model.hpp"
#include "src/core/memory_plan.hpp"

namespace ff::mri {
namespace {

Index most_series_in_slice(const ScanInput& input) {
  return std::ranges::max(input.slices, {}, &Range::size).size();
}

std::vector<Index> series_of(const Workload& work, const Teams& teams, int rank) {
  std::vector<Index> own;
  for (const Movie& movie : work.movies) {
    const Range frames = share_of({0, std::ssize(movie)}, teams.groups, teams.group_of(rank));
    own.insert(own.end(), movie.begin() + frames.begin, movie.begin() + frames.end);
  }
  if (!work.movies.empty()) return own;
  for (Index slice = teams.team_of(rank); slice < std::ssize(work.input.slices);
       slice += teams.count) {
    const Range all = work.input.slices[slice];
    for (Index series = all.begin + teams.group_of(rank); series < all.end; series += teams.groups)
      own.push_back(series);
  }
  return own;
}

Index least_bytes(const Workload& work, const Teams& teams) {
  return work.bytes_in(teams)(teams.coils_of(0, work.coils), 1);
}

Teams fastest_teams(const Workload& work, int ranks, Index room) {
  if (work.split == Split::coils) return {1, 1, ranks};
  if (work.frame_ranks && ranks % *work.frame_ranks == 0)
    return {1, static_cast<int>(*work.frame_ranks), static_cast<int>(ranks / *work.frame_ranks)};
  const Index most_teams = work.movies.empty() ? std::ssize(work.input.slices) : 1;
  std::vector<Teams> choices;
  for (const GridShape solving : grids_of(ranks)) {
    for (const GridShape groups : grids_of(solving.rows)) {
      const bool all_busy =
          groups.columns <= most_series_in_slice(work.input) || !work.movies.empty();
      if (groups.rows <= most_teams &&
          (work.split == Split::series ? solving.columns == 1 : all_busy))
        choices.push_back({groups.rows, groups.columns, solving.columns});
    }
  }
  return std::ranges::min(choices, {}, [&](const Teams& teams) {
    return std::pair(std::max(least_bytes(work, teams), room), work.seconds_on(teams));
  });
}

}  // namespace

std::vector<Round> Teams::rounds_of(int team, const std::vector<std::vector<Index>>& series) const {
  std::vector<Round> rounds;
  for (Index slice = team; slice < std::ssize(series); slice += count) {
    const auto first = series[slice].begin();
    for (const Range some : split_range({0, std::ssize(series[slice])}, groups))
      rounds.push_back({slice, {first + some.begin, first + some.end}});
  }
  return rounds;
}

RankBytes Workload::bytes_in(const Teams& teams) const {
  const Index frames = ceil_div(most_frames(movies), teams.groups);
  return [this, frames](Range own, int coil_batch) {
    return bytes(own, coil_batch) + (frames > 0 ? movie_bytes(frames, coil_batch) : 0);
  };
}

// From the benchmarks M1 to M4. A step sums the image over the ranks, and 4 % of it is the same for
// any number of coils. Loading, planning and storing a series take as long as 50 steps, and a
// slice's maps and lambda as 240. Ranks share about half of each.
double Workload::seconds_on(const Teams& teams) const {
  const int all = teams.count * teams.groups * teams.ranks;
  const Index values = input.terms() * sets * element_count(input.geometry.solved);
  const double whole_step =
      (input.geometry.lattice ? 2.4e-11 : 8.6e-11) * static_cast<double>(values * coils);
  const auto step_on = [&](int ranks) {
    const Index image = values * Index{sizeof(Complex)};
    const double share = static_cast<double>(ceil_div(coils, ranks)) / static_cast<double>(coils);
    return whole_step * (0.04 + 0.96 * share) +
           (ranks > 1 ? 2 * link_among(ranks, all).seconds(image - image / ranks) : 0);
  };
  const double preparing = 120 * step_on(teams.groups * teams.ranks) + 120 * whole_step;
  const double solving = static_cast<double>(steps + 25) * step_on(teams.ranks) + 25 * whole_step;
  return static_cast<double>(ceil_div(std::ssize(input.slices), teams.count)) *
         (preparing +
          static_cast<double>(ceil_div(most_series_in_slice(input), teams.groups)) * solving);
}

bool fits_on_ranks(const Run& run, const Workload& work) {
  const Index room = memory_per_rank(run);
  return least_bytes(work, fastest_teams(work, run.ranks_to_plan(), room)) <= room;
}

Partition plan_partition(const Run& run, const Workload& work) {
  if (run.ranks_to_plan() % work.frame_ranks.value_or(1) != 0) {
    throw InputError(fmt::format(
        "--frame-ranks is {}, but there are {} rank(s).\nGive a number that divides them.",
        *work.frame_ranks, run.ranks_to_plan()));
  }
  const Index room = with_margin(memory_per_rank(run));
  const auto coil_batch_of = [&](const Teams& teams, int rank) {
    return fitting_coil_batch(run.device(), teams.coils_of(rank, work.coils),
                              work.largest_coil_batch, room, work.bytes_in(teams));
  };
  check_memory(run, [&](int ranks) {
    const Teams teams = fastest_teams(work, ranks, room);
    return for_each_rank([&](int, int rank) {
      const Range coils = teams.coils_of(rank, work.coils);
      const int coil_batch = coil_batch_of(teams, rank);
      const std::string series =
          work.input.scan.series.size() > 1
              ? fmt::format(" of {} series", series_of(work, teams, rank).size())
              : "";
      return RankPlan{
          fmt::format("{}{}, {} at a time", describe_range("coils", coils), series, coil_batch),
          work.bytes_in(teams)(coils, coil_batch)};
    })(ranks);
  });
  const Teams teams = fastest_teams(work, run.ranks_to_plan(), room);
  if (teams.count * teams.groups > 1) {
    run.log.note("the ranks take {} share(s) of the slices x {} of their series x {} of the coils",
                 teams.count, teams.groups, teams.ranks);
  }
  if (work.split == Split::series &&
      Index{teams.count} * teams.groups > std::ssize(work.input.scan.series))
    run.log.warn("there are more ranks than series, so some solve none; drop --split series");
  if (run.dry_run && work.steps > 0)
    show_modelled_time(run, "solving", work.seconds_on(teams), work.seconds_on({}));
  const int rank = run.ranks.rank();
  const Communicator team = run.ranks.part_of(teams.groups * teams.ranks);
  return {teams, team, team.part_of(teams.ranks), coil_batch_of(teams, rank),
          series_of(work, teams, rank)};
}

}  // namespace ff::mri
