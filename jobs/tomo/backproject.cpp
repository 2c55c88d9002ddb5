#include "jobs/commands.hpp"
#include "jobs/tomo/volume_job.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

class Backproject final : public Job {
 public:
  void declare(Options& options) override {
    settings_.declare(options, "the middle");
    options.add("matched", matched_, "Use the exact transpose of `project`");
  }

  void run(const Context& context) override {
    settings_.geometry.check(settings_.scan.angles);
    const ScanInput input(context, settings_.scan, settings_.geometry.vectors.empty());
    const Geometry geometry = volume_geometry(context, settings_, input);
    const Partition partition =
        Partition::plan(context, geometry, Task::backproject, settings_.compute.split, {},
                        settings_.output.dry_run);
    const Outputs outputs(context, settings_.output, MainArray{"/volume", geometry.volume});
    if (settings_.output.dry_run) return;

    const Array<float> projections = input.load(partition.share);
    Projector projector(
        geometry, partition.share, partition.grid,
        {context.device(), matched_ ? BackProjection::matched : BackProjection::voxel_driven,
         settings_.compute.precision});
    const Array<float> volume(projector.domain().shape, context.device());
    {
      Progress progress(context.console, "back-projecting");
      projector.watch([&](double done) { progress.update(done); });
      projector.adjoint(projections, volume);
    }
    outputs.write([&](io::ResultFile& file) {
      write_volume(file, settings_, input.scan(), geometry, partition, volume,
                   settings_.geometry.has_lengths() ? "length" : "pixel");
    });
  }

 private:
  VolumeSettings settings_;
  bool matched_ = false;
};

}  // namespace

Command tomo_backproject_command() {
  return {"tomo backproject", "Back-project projections, with no filter",
          "sinogram.npy --angle-range 0,180 -o out.h5", make_job<Backproject>};
}

}  // namespace ff::jobs
