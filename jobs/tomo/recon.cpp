#include "jobs/commands.hpp"
#include "jobs/iterations.hpp"
#include "jobs/tomo/reconstruction.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

class Recon final : public Job {
 public:
  void declare(Options& options) override {
    settings_.declare(options, "searched for");
    method_.declare(options);
    options
        .add("trial-centers", trials_,
             "Reconstruct only the middle slice, about each of these centres")
        .shown_as("FIRST,LAST,STEP")
        .length({3})
        .within(-longest_side, 2 * longest_side);
  }

  void run(const Context& context) override {
    GeometrySettings& placing = settings_.geometry;
    placing.check(settings_.scan.angles, context.console);
    const std::vector<double> centers = trial_centers();
    if (centers.empty()) context.checkpoints->open(settings_.output);
    const ScanInput input(context, settings_.scan, placing.vectors.empty());
    if (!centers.empty()) placing.center = centers[centers.size() / 2];
    ScanGeometry scan = volume_geometry(settings_, input, method_.offset_scan);
    method_.complete(context.console, scan.used, placing.source());
    if (placing.vectors.empty() && !placing.center &&
        (!settings_.output.dry_run || method_.offset_scan ||
         context.checkpoints->has_inferred("center"))) {
      placing.center = context.checkpoints->inferred(
          "center", [&] { return search_center(context, input, scan.used); });
      scan = volume_geometry(settings_, input, method_.offset_scan);
    }
    if (method_.offset_scan) check_air_columns(context.console, scan.used);
    if (centers.empty()) {
      reconstruct_volume(context, input, std::move(scan));
    } else {
      reconstruct_trials(context, input, std::move(scan), centers);
    }
  }

 private:
  [[nodiscard]] std::vector<double> trial_centers() const {
    constexpr Index most_trials = 1000;
    if (trials_.empty()) return {};
    if (settings_.geometry.center || !settings_.geometry.vectors.empty())
      throw InputError("--trial-centers stands in for the centre.\nDrop --center and --vectors.");
    const double steps = std::floor((trials_[1] - trials_[0]) / trials_[2] + 1e-6);
    if (!(steps >= 0) || steps >= most_trials) {
      throw InputError(
          fmt::format("--trial-centers does not lead from {:g} to {:g} in under {} steps of "
                      "{:g}.\nGive FIRST,LAST,STEP, such as 290,300,0.5.",
                      trials_[0], trials_[1], most_trials, trials_[2]));
    }
    std::vector<double> centers(static_cast<std::size_t>(steps) + 1);
    for (std::size_t trial = 0; trial < centers.size(); ++trial)
      centers[trial] = trials_[0] + static_cast<double>(trial) * trials_[2];
    return centers;
  }

  [[nodiscard]] double search_center(const Context& context, const ScanInput& input,
                                     const Geometry& geometry) const {
    const bool moves = !settings_.geometry.shifts.empty() || !settings_.deform.field.empty();
    const Center center = moves
                              ? Center{middle_of(input.shape()[2]), CenterMethod::none}
                              : input.find_center(rows_touching(geometry, {0, geometry.volume[0]}),
                                                  settings_.geometry.beam.level());
    if (center.method == CenterMethod::none) {
      context.console.warn(
          "{} do not show the centre, so the detector's middle ({:g}) is used; --center gives "
          "another",
          moves ? "views of a moving sample" : "these views", center.column);
    } else if (!method_.projection_mask.empty()) {
      context.console.warn(
          "the centre search also sees the pixels that --projection-mask drops; if they are "
          "faulty, give --center");
    }
    return center.column;
  }

  void check_air_columns(const Console& console, const Geometry& geometry) const {
    const Shape& air = settings_.scan.corrections.drift;
    const bool axis_left =
        axis_column(geometry, fit_orbit(geometry), geometry.views[0]) < middle_of(geometry.columns);
    if (air.empty() || (axis_left ? air.front() : air.back()) == 0) return;
    console.warn(
        "--drift takes the edge beside the axis for air, where an offset scan has the sample; give "
        "--drift {},{}",
        axis_left ? 0 : air.front(), axis_left ? air.back() : 0);
  }

  [[nodiscard]] io::Attributes attributes(const ScanInput& input, const Geometry& geometry) const {
    return volume_attributes(input.scan(), geometry,
                             settings_.geometry.has_lengths() ? "1/length" : "1/pixel");
  }

  void reconstruct_volume(const Context& context, const ScanInput& input, ScanGeometry scan) {
    settle_geometry(context, settings_, method_.back_projection(), scan);
    const Geometry& geometry = scan.used;
    const Reconstruction method(context, method_, settings_, input, geometry);
    const Partition partition = Partition::plan(context, geometry, settings_.compute.split,
                                                method.footprint(), settings_.output.dry_run);
    Outputs outputs(
        context, settings_.output,
        settings_.tiff.main_array(context.console, settings_.output, "/volume", geometry.volume));
    if (settings_.output.dry_run) return;

    GrowingResult result(context, outputs);
    const History history = method.run(geometry, partition, result);
    result.close(attributes(input, geometry), [&](io::ResultFile& file) {
      write_geometry(file, scan, input.scan().degrees, settings_.geometry.center);
      if (!method_.direct()) write_history(file, history);
    });
  }

  void reconstruct_trials(const Context& context, const ScanInput& input, ScanGeometry scan,
                          const std::vector<double>& centers) {
    if (!settings_.deform.field.empty())
      throw InputError(
          "--trial-centers makes one slice, and --deform spans a volume.\nDrop one of them.");
    scan.used.volume[0] = 1;
    settle_geometry(context, settings_, method_.back_projection(), scan);
    settings_.geometry.center.reset();
    const Geometry& geometry = scan.used;
    const auto about = [&](double center) {
      VolumeSettings moved = settings_;
      moved.geometry.center = center;
      return volume_geometry(moved, input).used;
    };
    const Reconstruction method(context, method_, settings_, input, geometry);
    Footprint footprint = method.footprint();
    footprint.volumes += static_cast<int>(centers.size());
    ++footprint.projections;
    footprint.streams = false;
    const Partition partition =
        Partition::plan(context, geometry, Split::angles, footprint, settings_.output.dry_run);
    const Range rows = hull_of(rows_touching(about(centers.front()), {0, 1}),
                               rows_touching(about(centers.back()), {0, 1}));
    Load load = partition.schedule.load(geometry, {0, 1});
    for (Share& share : load) share.rows = share.new_rows = share.all_rows = rows;
    const Shape shape{std::ssize(centers), geometry.volume[1], geometry.volume[2]};
    MainArray main = settings_.tiff.main_array(context.console, settings_.output, "/trials", shape);
    main.side_by_side = true;
    const Outputs outputs(context, settings_.output, main);
    if (settings_.output.dry_run) return;

    const Array<float> data = ProjectionFeed(context, input, geometry, {load}).next();
    const Array<float> slices(shape, context.device());
    for (const Range trial : pieces_of({0, shape[0]}, 1)) {
      Array<float> projections(data.shape(), context.device());
      copy(data, projections);
      method.run(about(centers[trial.begin]), partition.grid, load[context.world.rank()],
                 std::move(projections), slices.part(trial));
    }
    outputs.write([&](io::ResultFile& file) {
      io::Attributes of_slices = attributes(input, geometry);
      std::get<std::string>(of_slices["axes"]) = "trial,y,x";
      file.write_whole<float>("/trials", shape, slices, of_slices);
      file.write_table("/centers", {shape[0]}, centers, {{"axes", "trial"}, {"units", "column"}});
    });
  }

  VolumeSettings settings_;
  MethodSettings method_;
  std::vector<double> trials_;
};

}  // namespace

Command tomo_recon_command() {
  return {"tomo recon", "Reconstruct a volume from a scan", "scan.h5 -o out.h5", make_job<Recon>};
}

}  // namespace ff::jobs
