#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "jobs/tomo/stack_export.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/io/image/preview.hpp"
#include "src/tomo/datasets.hpp"
#include "src/tomo/trial_centers.hpp"

namespace ff::jobs {
namespace {

class Recon final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    method_files_.declare(options);
    trials_.declare(options);
    output_.declare(options, "/volume as .npy, .tif or .mrc").required();
    export_.declare(options);
  }

  void run(const Context& context) override {
    const tomo::Scan scan = files_.open(settings_);
    method_files_.open(settings_.method);
    check_result_name(context);
    if (!trials_.range.empty()) return run_trials(context, scan);
    const tomo::Plan plan = tomo::plan(context, scan, settings_);
    settings_ = plan.settings;
    if (settings_.method.start)
      check_voxels(context.log, *settings_.method.start, plan.geometry.used);
    tomo::Result result;
    write(
        context,
        export_.main_array(context.log, output_, "/volume", plan.shape(), volume_attributes(plan)),
        [&](ArraySink& volume) {
          result = tomo::reconstruct(context, plan, volume);
          settings_.method = result.method;
        },
        [&](io::ResultFile& file) { write_result(file, plan, result); });
  }

 private:
  [[nodiscard]] bool is_resumable() const override { return trials_.range.empty(); }

  void run_trials(const Context& context, const tomo::Scan& scan) {
    const tomo::TrialPlan plan = tomo::plan_trials(context, scan, settings_, trials_);
    settings_ = plan.slice.settings;
    MainArray main =
        export_.main_array(context.log, output_, "/trials", plan.shape(), volume_attributes(plan));
    main.preview = [](const Source& slices, const Path& path) {
      io::write_preview(with_axes(slices, {0, new_axis, 1, 2}), path);
    };
    write(
        context, main,
        [&](ArraySink& slices) {
          settings_.method = tomo::reconstruct_trials(context, plan, slices).method;
        },
        [&](io::ResultFile& file) { write_result(file, plan); });
  }

  VolumeFiles files_;
  MethodFiles method_files_;
  tomo::Settings settings_;
  tomo::TrialSettings trials_;
  StackExport export_;
};

}  // namespace

Command tomo_recon_command() {
  return {"tomo recon", "Reconstruct a volume from a scan", "scan.h5 -o out.h5", make_job<Recon>};
}

}  // namespace ff::jobs
