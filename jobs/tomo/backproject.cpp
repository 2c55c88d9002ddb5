#include "src/tomo/backproject.hpp"
#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "jobs/tomo/stack_export.hpp"
#include "src/tomo/datasets.hpp"

namespace ff::jobs {
namespace {

class Backproject final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    declare_earlier(options, earlier_);
    output_.declare(options, "/volume as .npy, .tif or .mrc").required();
    export_.declare(options);
  }

  void run(const Context& context) override {
    const tomo::Scan scan = files_.open(settings_);
    if (!earlier_.empty()) settings_.sum.earlier = tomo::open_volume(earlier_);
    const tomo::BackprojectPlan plan = tomo::plan_backprojection(context, scan, settings_);
    settings_ = plan.settings;
    write(
        context,
        export_.main_array(
            context.log, output_, "/volume", plan.shape(),
            volume_attributes(scan, plan.geometry.used, settings_.geometry.length_unit())),
        [&](ArraySink& volume) { tomo::backproject(context, plan, volume); },
        [&](io::ResultFile& file) {
          write_geometry(file, plan.geometry, plan.input->scan().degrees, settings_.geometry);
        });
  }

 private:
  [[nodiscard]] bool is_resumable() const override { return true; }

  VolumeFiles files_;
  std::string earlier_;
  tomo::BackprojectSettings settings_;
  StackExport export_;
};

}  // namespace

Command tomo_backproject_command() {
  return {"tomo backproject", "Back-project projections, with no filter",
          "sinogram.npy --angle-range 0,180 -o out.h5", make_job<Backproject>};
}

}  // namespace ff::jobs
