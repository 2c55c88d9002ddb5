#include "src/emc/comparison.hpp"

#include "src/core/memory_plan.hpp"
#include "src/emc/phase/shell_correlation.hpp"

namespace ff::emc {
namespace {

Volume mode_of(const Volumes& volumes, Index mode) {
  return {volumes.grid, volumes.mode(mode)};
}

std::vector<Shape> pairs_of(const Volumes& first, const Volumes& second, const Shape& modes) {
  if (!modes.empty() && (modes[0] >= first.modes || modes[1] >= second.modes)) {
    throw InputError(fmt::format("{} has {} mode(s) and {} has {}.\n--modes counts them from 0.",
                                 first.name, first.modes, second.name, second.modes));
  }
  if (!modes.empty()) return {modes};
  std::vector<Shape> pairs(first.modes * second.modes);
  for (Index i = 0; i < std::ssize(pairs); ++i) pairs[i] = {i / second.modes, i % second.modes};
  return pairs;
}

/// `phased` are the shells that both densities were phased in.
Range shells_to_compare(const ComparePlan& plan, Range phased) {
  const Volumes& first = plan.intensities[0];
  const Volumes& second = plan.intensities[1];
  const auto end = static_cast<Index>(std::min(reach_of(first.grid), reach_of(second.grid)));
  if (!plan.settings.shells.empty()) return parse_shells(plan.settings.shells, {1, end + 1});
  Range longest;
  for (const Shape& pair : plan.pairs) {
    const Range one = measured_shells(mode_of(first, pair[0]));
    const Range other = measured_shells(mode_of(second, pair[1]));
    const Range both{std::max({one.begin, other.begin, phased.begin}),
                     std::min({one.end, other.end, phased.end})};
    if (both.size() > longest.size()) longest = both;
  }
  if (longest.empty()) {
    throw InputError(
        fmt::format("{} and {} have no shell that both fill.\nChoose some with --shells.",
                    first.name, second.name));
  }
  return longest;
}

void choose_voxel_size(const Log& log, const Volumes& first, const Volumes& second,
                       std::optional<double>& voxel_size) {
  const auto [least, most] = std::minmax(first.voxel_size, second.voxel_size);
  if (least > 0 && most > 1.01 * least) {
    log.warn(
        "the voxels are {:.4g} and {:.4g} per angstrom, but are compared as if they were equal",
        first.voxel_size, second.voxel_size);
  }
  if (!voxel_size && most > 0) voxel_size = most;
}

/// Returns the shell up to which the correlation holds.
double report_resolution(const Log& log, const ComparePlan& plan, const Alignment& alignment) {
  const Range shells = plan.shells;
  const std::optional<double> voxel_size = plan.settings.voxel_size;
  log.answer("shell  correlation");
  for (Index i = 0; i < shells.size(); ++i)
    log.answer("{:5}  {:11.4f}", shells.begin + i, alignment.correlations[i]);
  log.answer("mean correlation over shells {}: {:.4f}", plan.settings.shells, alignment.mean());
  // The innermost shell meets the beamstop's edge and has little contrast, so it may disagree
  // alone.
  const std::vector<double>& values = alignment.correlations;
  const Index skipped = values.size() > 2 && values[1] >= 0.5 && values[2] >= 0.5 ? 1 : 0;
  const std::optional<double> fall = first_fall({values.begin() + skipped, values.end()}, 0.5);
  const double limit =
      static_cast<double>(shells.begin + skipped) + fall.value_or(shells.size() - skipped - 1);
  const std::string place =
      fmt::format("shell {:.1f}{}", limit,
                  voxel_size ? fmt::format(", {:.4g} angstrom", 1 / (limit * *voxel_size)) : "");
  if (!fall) {
    log.answer("resolution: {} or better; the correlation stays over 0.5", place);
  } else {
    log.answer("resolution: {}{}, where the correlation is under 0.5",
               *fall == 0 ? "worse than " : "", place);
  }
  if (alignment.chance > 0.25 && 2 * alignment.chance > alignment.mean()) {
    log.warn(
        "the volumes correlate by {:.2f} in any orientation, through their radial fall-off "
        "alone. They are nearly spherical, so this resolution says little",
        alignment.chance);
  }
  return limit;
}

}  // namespace

void CompareSettings::declare(Options& options) {
  options.heading("Comparison");
  options.add("shells", shells, "The first and the last shell (default: those that both fill)")
      .shown_as("FIRST:LAST");
  options.add("modes", modes, "Which mode of each (default: the best pair)")
      .shown_as("I,J")
      .length({2})
      .within(0, 1e6);
  options.add("voxel-size", voxel_size, "In 1/angstrom (default: as recorded with either)")
      .within(1e-12, 1e12);
}

Shape ComparePlan::shape() const {
  const Index side = (densities.empty() ? intensities : densities)[1].grid.side;
  return {1, side, side, side};
}

Attributes ComparePlan::attributes() const {
  return densities.empty() ? volume_attributes(intensities[1].grid, settings.voxel_size.value_or(0))
                           : density_attributes(densities[1].voxel_size, shells);
}

ComparePlan plan_comparison(const Run& run, const std::array<Source, 2>& volumes,
                            bool are_densities, CompareSettings settings) {
  const Run::Scope scope(run);
  ComparePlan plan{std::move(settings)};
  Range both{0, ModelGrid::longest_side};
  for (const Source& array : volumes) {
    std::optional<Range> phased;
    if (are_densities) plan.densities.push_back(stored_densities(array, phased));
    if (phased) both = {std::max(both.begin, phased->begin), std::min(both.end, phased->end)};
    plan.intensities.push_back(are_densities ? intensity_of_densities(plan.densities.back())
                                             : stored_volumes(array, false, false));
  }
  const Volumes& first = plan.intensities[0];
  const Volumes& second = plan.intensities[1];
  plan.pairs = pairs_of(first, second, plan.settings.modes);
  plan.shells = shells_to_compare(plan, both);
  if (plan.settings.shells.empty())
    plan.settings.shells = fmt::format("{}:{}", plan.shells.begin, plan.shells.end - 1);
  choose_voxel_size(run.log, first, second, plan.settings.voxel_size);
  const Index bytes = first.mode(0).bytes() + 4 * second.mode(0).bytes();
  check_memory(run, [&](int ranks) { return std::vector(ranks, RankPlan{"both volumes", bytes}); });
  return plan;
}

Comparison compare(const Run& run, const ComparePlan& plan) {
  const Run::Scope scope(run);
  const std::vector<Volumes>& intensities = plan.intensities;
  Comparison best;
  for (const Shape& pair : plan.pairs) {
    Alignment found = align(run.device(), mode_of(intensities[0], pair[0]),
                            mode_of(intensities[1], pair[1]), plan.shells);
    DensityMatch match;
    if (!plan.densities.empty()) {
      match = match_densities(run.device(), mode_of(plan.densities[0], pair[0]),
                              mode_of(plan.densities[1], pair[1]), found.rotation, plan.shells);
      found = {found.rotation, match.correlations};
    }
    if (plan.pairs.size() > 1)
      run.log.answer("modes {} and {}: mean correlation {:.4f}", pair[0], pair[1], found.mean());
    if (!best.modes.empty() && best.alignment.mean() >= found.mean()) continue;
    best = {pair, found, 0, std::move(match.aligned)};
  }
  best.resolution_shell = report_resolution(run.log, plan, best.alignment);
  if (plan.densities.empty())
    best.aligned = rotated(mode_of(intensities[0], best.modes[0]), best.alignment.rotation,
                           intensities[1].grid);
  return best;
}

}  // namespace ff::emc
