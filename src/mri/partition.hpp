// How ranks divide a scan. A *team* of them takes whole slices, and finds each one's maps and
// lambda together. Its *groups* then solve a series each, and the ranks of a group divide the
// coils. Where frames are solved together, all ranks are one team, and its groups divide the
// frames.
#pragma once

#include "src/mri/coils/coil_share.hpp"

namespace ff::mri {

enum class Split : std::uint8_t { automatic, coils, series };

/// Series of one slice that a team solves at the same time: one for each group, or fewer.
struct Round {
  Index slice;
  std::vector<Index> series;
};

/// The ranks are numbered group by group, and the groups team by team.
struct Teams {
  int count = 1;
  int groups = 1;  ///< in a team
  int ranks = 1;   ///< in a group

  [[nodiscard]] int team_of(int rank) const { return rank / (groups * ranks); }
  [[nodiscard]] int group_of(int rank) const { return rank / ranks % groups; }
  [[nodiscard]] Range coils_of(int rank, Index coils) const {
    return share_of({0, coils}, ranks, rank % ranks);
  }

  /// Those of a rank's coils that it takes while its whole team works on one series.
  [[nodiscard]] Range coils_in_team(int rank, Index coils) const {
    return share_of(coils_of(rank, coils), groups, group_of(rank));
  }

  /// The teams take the slices in turn. `series` lists those of each slice that are to be solved.
  [[nodiscard]] std::vector<Round> rounds_of(int team,
                                             const std::vector<std::vector<Index>>& series) const;
};

/// The further bytes on the device of a rank that has that many frames of a movie.
using MovieBytes = std::function<Index(Index frames, int coil_batch)>;

/// All that decides how a job is divided.
struct Workload {
  const ScanInput& input;
  const std::vector<Movie>& movies;
  Index coils;
  Index sets;
  Index steps;  ///< for each series
  Split split;
  std::optional<Index> frame_ranks;
  int largest_coil_batch;
  RankBytes bytes;
  MovieBytes movie_bytes;

  /// Those of a rank in such teams.
  [[nodiscard]] RankBytes bytes_in(const Teams& teams) const;

  /// A model of the whole job's time on H200s, without its files.
  [[nodiscard]] double seconds_on(const Teams& teams) const;
};

struct Partition {
  Teams teams;
  Communicator team;
  Communicator group;
  int coil_batch;             ///< how many of its coils this rank transforms at once
  std::vector<Index> series;  ///< this rank's, in a job that starts afresh
};

/// Whether any teams fit, with one coil at a time. Collective.
bool fits_on_ranks(const Run& run, const Workload& work);

/// Takes the fastest teams that fit. Throws InputError if none do. Collective.
Partition plan_partition(const Run& run, const Workload& work);

}  // namespace ff::mri
