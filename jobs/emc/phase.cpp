#include "src/emc/phase/phase.hpp"

#include "jobs/commands.hpp"
#include "jobs/emc/results.hpp"
#include "jobs/output/result_job.hpp"
#include "src/emc/formats/model_files.hpp"

namespace ff::jobs {
namespace {

class EmcPhase final : public ResultJob {
 public:
  void declare(Options& options) override {
    options.add("data", data_, "A result of emc recon, a cube or a square pattern")
        .positional()
        .path()
        .required();
    settings_.declare(options);
    options.add("support", support_, "A fixed support of the density's size, not 0 inside").path();
    options.heading("Input");
    options.add("mask", mask_, "Not 0 where the intensity was not measured").path();
    output_.declare(options, "/density as .npy or .mrc").required();
  }

  void run(const Context& context) override {
    Source weights;
    emc::Volumes intensities = emc::stored_intensity(emc::open_volumes(data_), weights);
    if (!mask_.empty()) settings_.mask = emc::open_unmeasured(mask_);
    if (!support_.empty()) settings_.support = emc::open_support(support_);
    settings_.seed = output_.seed;
    const emc::PhasePlan plan =
        emc::plan_phasing(context, std::move(intensities), weights, settings_);
    settings_ = plan.settings;
    emc::Phased result;
    write(
        context, density_array("/density", plan.shape(), plan.voxel_size(), plan.shells),
        [&](ArraySink& densities) { result = emc::phase(context, plan, densities); },
        [&](io::ResultFile& file) { write_result(file, plan, result); });
  }

 private:
  [[nodiscard]] bool is_resumable() const override { return true; }

  std::string data_;
  std::string mask_;
  std::string support_;
  emc::PhaseSettings settings_;
};

}  // namespace

Command emc_phase_command() {
  return {"emc phase", "Find a particle's density from its intensity",
          "out.h5 -o density.h5 --export density.mrc", make_job<EmcPhase>};
}

}  // namespace ff::jobs
