#include "src/mri/adjoint.hpp"
#include "jobs/commands.hpp"
#include "jobs/mri/files.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/output/result_job.hpp"

namespace ff::jobs {
namespace {

MainArray adjoint_array(const mri::AdjointPlan& plan) {
  if (!plan.settings.stop) {
    return plan.input->maps ? image_array(*plan.input, plan.sets())
                            : series_array("/coil_images", *plan.input, plan.coils.coils());
  }
  const Shape shape = plan.shape();
  MainArray grids = plain_array(
      "/grid", shape, {shape[4], shape[3], shape[2], shape[1], 1, 1, 1, 1, 1, 1, shape[0]});
  grids.attributes = {{"axes", "series,coil,z,y,x"}};
  return grids;
}

class MriAdjoint final : public ResultJob {
 public:
  void declare(Options& options) override {
    files_.declare(options);
    settings_.declare(options);
    options.heading("Coils");
    options
        .add("maps", maps_,
             "Coil maps [coil, z, y, x] to sum the coils with (default: an image per coil)")
        .path();
    noise_.declare(options);
    field_.declare(options);
    weights_.declare(options);
    output_.declare(options, "the images as .npy, .cfl or .nii").required();
  }

  void run(const Context& context) override {
    mri::Scan scan = files_.open(context.log);
    use_maps(open_maps(maps_), settings_.scan);
    noise_.open(scan, settings_.coils);
    field_.open(settings_.scan.field);
    weights_.open(settings_.weights);
    const mri::AdjointPlan plan = mri::plan_adjoint(context, std::move(scan), settings_);
    settings_ = plan.settings;
    const MainArray main = adjoint_array(plan);
    write(
        context, main, [&](ArraySink& result) { mri::adjoint(context, plan, result); },
        [&](io::ResultFile& file) {
          if (main.source) write_from_sets(file, image_datasets(*plan.input, plan.sets()));
          write_series(file, plan.input->scan);
        });
  }

 private:
  MriScanFiles files_;
  std::string maps_;
  NoiseFile noise_;
  FieldFiles field_;
  WeightsFile weights_;
  mri::AdjointSettings settings_;
};

}  // namespace

Command mri_adjoint_command() {
  return {"mri adjoint", "Apply the adjoint non-uniform FFT to samples",
          "samples.npy --traj k.npy --shape 256,256 -o out.h5", make_job<MriAdjoint>};
}

}  // namespace ff::jobs
