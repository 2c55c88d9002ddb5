#include "jobs/commands.hpp"
#include "jobs/tomo/streaming.hpp"
#include "jobs/tomo/volume_job.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

class Backproject final : public Job {
 public:
  void declare(Options& options) override {
    settings_.declare(options, "the middle");
    options.heading("Method");
    options.add("matched", matched_,
                "Use the exact transpose of `project`, by default in full precision");
    sum_.declare(options);
  }

  [[nodiscard]] bool keeps_checkpoints() const override { return !settings_.output.dry_run; }

  void run(const Context& context) override {
    settings_.geometry.check(settings_.scan.angles, context.console);
    context.checkpoints->open(settings_.output);
    const ScanInput input(context, settings_.scan, settings_.geometry.vectors.empty());
    const ProjectorSettings kernels = settings_.compute.projector(
        context, matched_ ? BackProjection::matched : BackProjection::voxel_driven, matched_);
    const io::Source earlier = sum_.earlier.empty() ? nullptr : open_volume(sum_.earlier);
    if (earlier && settings_.shape.empty()) settings_.shape = earlier->shape();
    ScanGeometry scan = volume_geometry(settings_, input);
    settle_geometry(context, settings_, kernels.back, scan);
    const Geometry& geometry = scan.used;
    if (earlier) shaped(earlier, geometry.volume, "the volume is");
    const Partition partition = Partition::plan(
        context, geometry, settings_.compute.split,
        {Task::backproject, kernels, earlier ? 2 : 1, 1, &input}, settings_.output.dry_run);
    Outputs outputs(
        context, settings_.output,
        settings_.tiff.main_array(context.console, settings_.output, "/volume", geometry.volume));
    if (settings_.output.dry_run) return;

    Hdf5Sink result(context, outputs);
    const auto add_earlier = [&](Range slices, const View<float>& values) {
      sum_.apply(context, earlier, volume_box(geometry, {{}, {}, slices}), partition.grid.column,
                 values);
    };
    VolumeStream{context, input, geometry, partition, result, add_earlier}.back_project(
        "back-projecting", geometry, kernels,
        [](const Share&, Array<float> projections) { return projections; });
    const std::string units = settings_.geometry.length_unit();
    result.close(volume_attributes(input.scan(), geometry, units), [&](io::ResultFile& file) {
      write_geometry(file, scan, input.scan().degrees, settings_.geometry.center);
    });
  }

 private:
  VolumeSettings settings_;
  bool matched_ = false;
  SumSettings sum_;
};

}  // namespace

Command tomo_backproject_command() {
  return {"tomo backproject", "Back-project projections, with no filter",
          "sinogram.npy --angle-range 0,180 -o out.h5", make_job<Backproject>};
}

}  // namespace ff::jobs
