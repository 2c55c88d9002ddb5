#include "src/emc/data/sampling.hpp"

#include "comm/partition.hpp"

namespace ff::emc {

double Sampling::total_weight() const {
  return static_cast<double>(count()) / static_cast<double>(rotations.size());
}

// The refined 600-cell has about 50 n^3 rotations, 0.9 / n apart.
double Sampling::spacing() const {
  return 0.9 / std::cbrt(static_cast<double>(rotations.size() * symmetry.size()) / 50);
}

Hypothesis Sampling::hypothesis(Index number) const {
  const Index still = number - std::ssize(rotations) * rotating_modes;
  const Rotation rotation = still < 0
                                ? rotations[number / rotating_modes]
                                : Rotation{{1, 0, 0, 0}, 1 / static_cast<double>(rotations.size())};
  return {matrix_of(rotation.quaternion),
          static_cast<int>(still < 0 ? number % rotating_modes : rotating_modes + still),
          static_cast<int>(number), static_cast<float>(rotation.weight), still < 0};
}

Range Sampling::rotations_of(int rank, int ranks) const {
  return share_of({0, std::ssize(rotations)}, ranks, rank);
}

Index Sampling::count_of(int rank, int ranks) const {
  return rotations_of(rank, ranks).size() * rotating_modes + (rank + 1 == ranks ? still_modes : 0);
}

std::vector<Hypothesis> Sampling::hypotheses_of(int rank, int ranks) const {
  const Range share = rotations_of(rank, ranks);
  std::vector<Hypothesis> hypotheses;
  for (Index mode = 0; mode < rotating_modes; ++mode) {
    for (Index rotation = share.begin; rotation < share.end; ++rotation) {
      hypotheses.push_back(hypothesis(rotation * rotating_modes + mode));
    }
  }
  for (Index number = count() - still_modes; std::ssize(hypotheses) < count_of(rank, ranks);
       ++number) {
    hypotheses.push_back(hypothesis(number));
  }
  return hypotheses;
}

}  // namespace ff::emc
