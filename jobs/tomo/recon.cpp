#include "jobs/commands.hpp"
#include "jobs/iterations.hpp"
#include "jobs/tomo/reconstruction.hpp"
#include "jobs/tomo/trial_centers.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

class Recon final : public Job {
 public:
  void declare(Options& options) override {
    settings_.declare(options, "searched for");
    method_.declare(options);
    trials_.declare(options);
  }

  [[nodiscard]] bool keeps_checkpoints() const override {
    return trials_.range.empty() && !settings_.output.dry_run;
  }

  void run(const Context& context) override {
    GeometrySettings& placing = settings_.geometry;
    placing.check(settings_.scan.angles, context.console);
    const std::vector<double> centers = trials_.centers(placing);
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
      reconstruct_trials(context, settings_, method_, input, std::move(scan), centers);
    }
  }

 private:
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

    Hdf5Sink result(context, outputs);
    const History history = method.run(geometry, partition, result);
    result.close(volume_attributes(input.scan(), geometry, settings_.geometry.density_unit()),
                 [&](io::ResultFile& file) {
                   write_geometry(file, scan, input.scan().degrees, settings_.geometry.center);
                   if (!method_.direct()) write_history(file, history);
                 });
  }

  VolumeSettings settings_;
  MethodSettings method_;
  TrialSettings trials_;
};

}  // namespace

Command tomo_recon_command() {
  return {"tomo recon", "Reconstruct a volume from a scan", "scan.h5 -o out.h5", make_job<Recon>};
}

}  // namespace ff::jobs
