#include "src/emc/alignment.hpp"

#include <fmt/format.h>

#include "kernels/core/random.hpp"
#include "kernels/emc/correlate.hpp"
#include "src/core/text.hpp"

namespace ff::emc {
namespace {

using Shells = std::vector<std::vector<Probe>>;

Shells shells_of(const Volume& volume, Range wanted) {
  Shells shells(wanted.size());
  for (int voxel = 0; voxel < volume.grid.voxels(); ++voxel) {
    const Point q = volume.grid.position(voxel);
    const Index shell = shell_at(q) - wanted.begin;
    if (shell >= 0 && shell < wanted.size())
      shells[shell].push_back({q, volume.values.data()[voxel]});
  }
  return shells;
}

/// A random part of the probes of evenly chosen shells.
Shells thinned(const Shells& shells, std::size_t most_shells, double probes_each) {
  Shells kept(std::min(most_shells, shells.size()));
  for (std::size_t number = 0; number < kept.size(); ++number) {
    const std::vector<Probe>& shell = shells[number * shells.size() / kept.size()];
    for (std::size_t i = 0; i < shell.size(); ++i) {
      if (uniform(random_words(0, number, i).a) * static_cast<double>(shell.size()) < probes_each)
        kept[number].push_back(shell[i]);
    }
  }
  return kept;
}

bool better(const Alignment& a, const Alignment& b) {
  return a.mean() > b.mean();
}

/// Correlates a volume on the device with fixed probes.
class Matcher {
 public:
  Matcher(ModelGrid grid, const View<const float>& volume, const Shells& shells)
      : grid_(grid), volume_(volume) {
    std::vector<Probe> probes;
    std::vector<Index> starts{0};
    for (const std::vector<Probe>& shell : shells) {
      double mean = 0;
      double squares = 0;
      for (const Probe& probe : shell) mean += probe.value;
      mean /= static_cast<double>(shell.size());
      for (const Probe& probe : shell) squares += std::pow(probe.value - mean, 2);
      const double scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
      for (const auto& [position, value] : shell)
        probes.push_back({position, static_cast<float>((value - mean) * scale)});
      starts.push_back(std::ssize(probes));
    }
    probes_ = upload(probes, volume.device());
    starts_ = upload(starts, volume.device());
  }

  [[nodiscard]] std::vector<Alignment> at(const std::vector<Quaternion>& rotations) const {
    const Index shells = starts_.size() - 1;
    std::vector<RotationMatrix> matrices(rotations.size());
    std::transform(rotations.begin(), rotations.end(), matrices.begin(), matrix_of);
    const Array<float> correlations({std::ssize(matrices), shells}, volume_.device());
    correlate(grid_, volume_, upload(matrices, volume_.device()), probes_, starts_, correlations);
    const std::vector<float> values = download(correlations);
    std::vector<Alignment> all(rotations.size());
    for (Index i = 0; i < std::ssize(all); ++i) {
      all[i] = {rotations[i], {values.begin() + i * shells, values.begin() + (i + 1) * shells}};
    }
    return all;
  }

  /// The first of the rotations that have the highest mean.
  [[nodiscard]] Alignment best_of(const std::vector<Quaternion>& rotations) const {
    const std::vector<Alignment> all = at(rotations);
    return *std::min_element(all.begin(), all.end(), better);
  }

  /// Moves to the best of 26 neighbours, and halves the step, in radians, where none is better.
  [[nodiscard]] Alignment polish(const Quaternion& start, double step, double last_step) const {
    Alignment best{start, {}};
    while (step >= last_step) {
      std::vector<Quaternion> near;
      for (const double x : {0.0, step, -step}) {
        for (const double y : {0.0, step, -step}) {
          for (const double z : {0.0, step, -step})
            near.push_back(compose(rotation_about({x, y, z}), best.rotation));
        }
      }
      best = best_of(near);
      if (best.rotation == near[0]) step /= 2;
    }
    return best;
  }

 private:
  ModelGrid grid_;
  View<const float> volume_;
  Array<Probe> probes_;
  Array<Index> starts_;
};

}  // namespace

Range measured_shells(const Volume& volume) {
  constexpr double filled_share = 0.95;
  const Range all{1, std::max<Index>(1, static_cast<Index>(reach_of(volume.grid)))};
  Range longest{};
  Range run{all.begin, all.begin};
  for (const std::vector<Probe>& shell : shells_of(volume, all)) {
    const Index filled = std::count_if(shell.begin(), shell.end(),
                                       [](const Probe& probe) { return probe.value != 0; });
    ++run.end;
    if (static_cast<double>(filled) < filled_share * static_cast<double>(shell.size()))
      run.begin = run.end;
    if (run.size() > longest.size()) longest = run;
  }
  return longest;
}

double Alignment::mean() const {
  return std::accumulate(correlations.begin(), correlations.end(), 0.0) /
         static_cast<double>(correlations.size());
}

Alignment align(Device device, const Volume& first, const Volume& second, Range shells) {
  constexpr Index scanned_divisions = 6;  // steps of 0.15 rad
  constexpr Index candidates = 24;
  const Array<float> volume({first.values.size()}, device);
  copy(first.values, volume);
  const Shells all = shells_of(second, shells);

  std::vector<Quaternion> rotations;
  for (const Rotation& rotation : refined_600_cell(scanned_divisions))
    rotations.push_back(rotation.quaternion);
  const Matcher rough(first.grid, volume, thinned(all, 16, 200));
  std::vector<Alignment> scan = rough.at(std::exchange(rotations, {}));
  double chance = 0;
  for (const Alignment& tried : scan) chance += tried.mean() / static_cast<double>(scan.size());
  std::partial_sort(scan.begin(), scan.begin() + candidates, scan.end(), better);
  for (Index peak = 0; peak < candidates; ++peak)
    rotations.push_back(rough.polish(scan[peak].rotation, 0.08, 0.01).rotation);
  const Matcher exact(first.grid, volume, all);
  Alignment best = exact.polish(exact.best_of(rotations).rotation, 0.016, 0.001);
  best.chance = chance;
  return best;
}

Range parse_shells(const std::string& text, Range limits) {
  const Texts ends = split(text, ":,");
  const double low = ends.size() == 2 ? parse_number(ends[0]).value_or(-1) : -1;
  const double high = low >= 0 ? parse_number(ends[1]).value_or(-1) : -1;
  if (low >= static_cast<double>(limits.begin) && low <= high &&
      high < static_cast<double>(limits.end) && low == std::round(low) && high == std::round(high))
    return {static_cast<Index>(low), static_cast<Index>(high) + 1};
  throw InputError(fmt::format(
      "--shells is \"{}\", but takes FIRST:LAST, whole numbers from {} to {} for these volumes.",
      text, limits.begin, limits.end - 1));
}

std::optional<double> first_fall(const std::vector<double>& correlations, double level) {
  const auto low = std::find_if(correlations.begin(), correlations.end(),
                                [&](double value) { return value < level; });
  if (low == correlations.end()) return std::nullopt;
  const auto shell = static_cast<double>(low - correlations.begin());
  return shell == 0 ? 0 : shell - (level - low[0]) / (low[-1] - low[0]);
}

std::vector<float> rotated(const Volume& volume, const Quaternion& rotation, ModelGrid onto) {
  const RotationMatrix rotate = matrix_of(rotation);
  std::vector<float> values(onto.voxels());
  for (int voxel = 0; voxel < onto.voxels(); ++voxel)
    values[voxel] = volume.grid.read(volume.values.data(), rotate(onto.position(voxel)));
  return values;
}

}  // namespace ff::emc
