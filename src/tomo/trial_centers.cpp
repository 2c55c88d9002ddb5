#include "src/tomo/trial_centers.hpp"

#include <cmath>

#include "kernels/core/device.hpp"
#include "src/tomo/slab_solver.hpp"
#include "src/tomo/wide_sample.hpp"

namespace ff::tomo {

void TrialSettings::declare(Options& options) {
  options.heading("Geometry");
  options
      .add("trial-centers", range, "Reconstruct only the middle slice, about each of these centres")
      .shown_as("FIRST,LAST,STEP")
      .length({3})
      .within(-longest_side, 2 * longest_side);
}

std::vector<double> TrialSettings::centers(const GeometrySettings& geometry) const {
  constexpr Index most_trials = 1000;
  if (range.size() != 3) throw InputError("--trial-centers takes FIRST,LAST,STEP.");
  if (geometry.center || geometry.vectors)
    throw InputError("--trial-centers stands in for the centre.\nDrop --center and --vectors.");
  const double steps = std::floor((range[1] - range[0]) / range[2] + 1e-6);
  if (!(steps >= 0) || steps >= most_trials) {
    throw InputError(
        fmt::format("--trial-centers does not lead from {:g} to {:g} in under {} steps of "
                    "{:g}.\nGive FIRST,LAST,STEP, such as 290,300,0.5.",
                    range[0], range[1], most_trials, range[2]));
  }
  std::vector<double> centers(static_cast<std::size_t>(steps) + 1);
  for (std::size_t trial = 0; trial < centers.size(); ++trial)
    centers[trial] = range[0] + static_cast<double>(trial) * range[2];
  return centers;
}

TrialPlan plan_trials(const Run& run, const Scan& scan, Settings settings,
                      const TrialSettings& trials) {
  const std::vector<double> centers = trials.centers(settings.geometry);
  if (!settings.deform.fields.empty() || settings.deform_search.blocks)
    throw InputError(
        "--trial-centers makes one slice, and a deformation spans a volume.\nDrop one of them.");
  refuse_rivals({{"trial-centers", true}, {"align", settings.aligns.value_or(false)}},
                "the centre");
  settings.geometry.center = centers[centers.size() / 2];
  TrialPlan plan{plan_volume(run, scan, std::move(settings), std::ssize(centers)), centers};
  plan.slice.settings.geometry.center.reset();
  return plan;
}

Result reconstruct_trials(const Run& run, const TrialPlan& plan, ArraySink& slices) {
  const Run::Scope scope(run);
  slices.require(plan.shape(), 1);
  const Plan& slice = plan.slice;
  const auto about = [&](double center) {
    VolumeSettings moved = slice.settings;
    moved.geometry.center = center;
    ScanGeometry geometry = volume_geometry(moved, *slice.input);
    geometry.used.volume = slice.solved.volume;
    undo_flips(slice.input->scan(), moved.geometry, geometry);
    return geometry.used;
  };
  // With a tilt, the rows that see the slice depend on the centre.
  const Range rows = hull_of(rows_touching(about(plan.centers.front()), {0, 1}),
                             rows_touching(about(plan.centers.back()), {0, 1}));
  Shares shares = slice.partition.schedule.shares(slice.solved, {0, 1});
  for (Share& share : shares) share.rows = share.new_rows = share.all_rows = rows;
  const Array<float> data =
      ProjectionFeed(run, *slice.input, slice.solved, {shares}, run.device()).next();

  SlabSolver solver(run, slice.settings.method, slice.input->scan().degrees,
                    slice.footprint.projector, slice.partition.grid);
  const Array<float> all({plan.shape()[0], slice.solved.volume[1], slice.solved.volume[2]},
                         run.device());
  for (const Range trial : split_range({0, all.extent(0)}, 1)) {
    Array<float> projections(data.shape(), run.device());
    copy(data, projections);
    solver.make(about(plan.centers[trial.begin]), shares, std::move(projections), all.part(trial));
  }
  CroppingSink(slices, all.shape()).add_whole(all, run.ranks.rank());
  synchronize(run.device());
  return {{}, solver.settings()};
}

}  // namespace ff::tomo
