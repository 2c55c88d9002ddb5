#include "jobs/commands.hpp"
#include "jobs/mri/files.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/output/result_job.hpp"
#include "src/mri/reconstruct.hpp"

namespace ff::jobs {
namespace {

class MriRecon final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    options.heading("Coils");
    options.add("maps", maps_, "Coil maps [coil, z, y, x] (default: by ESPIRiT)").path();
    noise_.declare(options);
    field_.declare(options);
    time_.declare(options);
    weights_.declare(options);
    output_.declare(options, "/image as .npy, .cfl or .nii").required();
  }

  void run(const Context& context) override {
    mri::Scan scan = files_.open(context.log);
    use_maps(open_maps(maps_), settings_.scan);
    noise_.open(scan, settings_.coils);
    field_.open(settings_.scan.field);
    time_.open(settings_.scan.frames);
    weights_.open(settings_.weights);
    settings_.method.seed = output_.seed;
    const mri::Plan plan = mri::plan(context, std::move(scan), settings_);
    settings_ = plan.settings;
    mri::SeriesHistory histories;
    const MainArray main = image_array(*plan.input, plan.sets());
    write(
        context, main,
        [&](ArraySink& images) { histories = mri::reconstruct(context, plan, images); },
        [&](io::ResultFile& file) { write_result(file, plan, histories); });
  }

 private:
  [[nodiscard]] bool is_resumable() const override { return true; }

  MriScanFiles files_;
  std::string maps_;
  NoiseFile noise_;
  FieldFiles field_;
  TimeFiles time_;
  WeightsFile weights_;
  mri::Settings settings_;
};

}  // namespace

Command mri_recon_command() {
  return {"mri recon", "Reconstruct a multi-coil scan", "scan.h5 -o out.h5 --export out.nii",
          make_job<MriRecon>};
}

}  // namespace ff::jobs
