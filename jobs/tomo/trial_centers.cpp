#include "jobs/tomo/trial_centers.hpp"

#include "src/core/arrays/rearranged.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {

using namespace tomo;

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
  if (range.empty()) return {};
  if (geometry.center || !geometry.vectors.empty())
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

void reconstruct_trials(const Context& context, VolumeSettings& settings, MethodSettings& chosen,
                        const ScanInput& input, ScanGeometry scan,
                        const std::vector<double>& centers) {
  if (!settings.deform.field.empty())
    throw InputError(
        "--trial-centers makes one slice, and --deform spans a volume.\nDrop one of them.");
  scan.used.volume[0] = 1;
  settle_geometry(context, settings, chosen.back_projection(), scan);
  settings.geometry.center.reset();
  const Geometry& geometry = scan.used;
  const auto about = [&](double center) {
    VolumeSettings moved = settings;
    moved.geometry.center = center;
    return volume_geometry(moved, input).used;
  };
  const Reconstruction method(context, chosen, settings, input, geometry);
  Footprint footprint = method.footprint();
  footprint.volumes += static_cast<int>(centers.size());
  ++footprint.projections;
  footprint.streams = false;
  const Partition partition =
      Partition::plan(context, geometry, Split::angles, footprint, settings.output.dry_run);
  const Range rows = hull_of(rows_touching(about(centers.front()), {0, 1}),
                             rows_touching(about(centers.back()), {0, 1}));
  Shares load = partition.schedule.shares(geometry, {0, 1});
  for (Share& share : load) share.rows = share.new_rows = share.all_rows = rows;
  const Shape shape{std::ssize(centers), geometry.volume[1], geometry.volume[2]};
  MainArray main = settings.tiff.main_array(context.console, settings.output, "/trials", shape);
  main.preview = [](const io::Source& slices, const io::Path& path) {
    io::write_preview(io::with_axes(slices, {0, io::new_axis, 1, 2}), path);
  };
  Outputs outputs(context, settings.output, main);
  if (settings.output.dry_run) return;

  const Array<float> data = ProjectionFeed(context, input, geometry, {load}).next();
  const Array<float> slices(shape, context.device());
  for (const Range trial : split_range({0, shape[0]}, 1)) {
    Array<float> projections(data.shape(), context.device());
    copy(data, projections);
    method.run(about(centers[trial.begin]), partition.grid, load[context.world.rank()],
               std::move(projections), slices.part(trial));
  }
  outputs.write([&](io::ResultFile& file) {
    io::Attributes of_slices =
        volume_attributes(input.scan(), geometry, settings.geometry.density_unit());
    std::get<std::string>(of_slices["axes"]) = "trial,y,x";
    file.write_whole<float>("/trials", shape, slices, of_slices);
    file.write_table("/centers", {shape[0]}, centers, {{"axes", "trial"}, {"units", "column"}});
  });
}

}  // namespace ff::jobs
