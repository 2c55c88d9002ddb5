#include "src/emc/phase/phase.hpp"

#include "jobs/commands.hpp"
#include "jobs/emc/results.hpp"
#include "jobs/output/result_job.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

void write_phased(io::ResultFile& file, const emc::PhasePlan& plan, const emc::Phased& result) {
  const Index modes = std::ssize(plan.modes);
  file.write_whole<std::uint8_t>("/support", plan.shape(), view_of(result.supports),
                                 emc::density_attributes(plan.voxel_size(), plan.shells));
  file.write_table("/modes", {modes}, {plan.modes.begin(), plan.modes.end()}, {{"axes", "mode"}});
  write_shells(file, plan.shells);
  file.write_table("/prtf", {modes, plan.shells.size()}, result.prtf, {{"axes", "mode,shell"}});
  file.write_table("/errors", {modes, plan.settings.starts}, result.errors,
                   {{"axes", "mode,start"}});
  file.write_table("/support_voxels", {modes, plan.settings.starts}, result.support_voxels,
                   {{"axes", "mode,start"}});
  file.write_table("/resolution_shell", {modes}, result.resolution_shells, {{"axes", "mode"}});
  // With no known voxel size, a length counts the density's voxels.
  const double voxel = plan.voxel_size() > 0 ? plan.voxel_size() : 1;
  std::vector<double> lengths = result.resolution_shells;
  for (double& length : lengths) length = voxel * plan.grid.side / length;
  file.write_table("/resolution", {modes}, lengths,
                   {{"axes", "mode"}, {"units", plan.voxel_size() > 0 ? "angstrom" : "voxel"}});
}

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
    emc::Volumes intensities = emc::read_intensity(data_, weights);
    if (!mask_.empty()) settings_.mask = io::open_array(mask_, {"/mask"});
    if (!support_.empty()) settings_.support = io::open_array(support_, {"/support"});
    settings_.seed = output_.seed;
    const emc::PhasePlan plan =
        emc::plan_phasing(context, std::move(intensities), weights, settings_);
    settings_ = plan.settings;
    emc::Phased result;
    write(
        context, density_array("/density", plan.shape(), plan.voxel_size(), plan.shells),
        [&](ArraySink& densities) { result = emc::phase(context, plan, densities); },
        [&](io::ResultFile& file) { write_phased(file, plan, result); });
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
