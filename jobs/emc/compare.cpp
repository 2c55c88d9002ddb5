#include "jobs/commands.hpp"
#include "jobs/emc/results.hpp"
#include "jobs/output/result_job.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

class EmcCompare final : public ResultJob {
 public:
  void declare(Options& options) override {
    options.add("first", first_, "An intensity or a density, which is rotated")
        .positional()
        .path()
        .required();
    options.add("second", second_, "The one that it is compared with")
        .positional()
        .path()
        .required();
    output_.declare(options, "/aligned as .npy");
    settings_.declare(options);
  }

  void run(const Context& context) override {
    const bool densities = emc::names_density(first_) || emc::names_density(second_);
    const auto open = densities ? emc::open_densities : emc::open_volumes;
    const emc::ComparePlan plan =
        emc::plan_comparison(context, {open(first_), open(second_)}, densities, settings_);
    settings_ = plan.settings;
    const MainArray main = densities ? density_array("/aligned", plan.shape(),
                                                     plan.densities[1].voxel_size, plan.shells)
                                     : MainArray{.dataset = "/aligned",
                                                 .shape = plan.shape(),
                                                 .preview = io::write_log_preview,
                                                 .attributes = plan.attributes()};
    std::optional<Outputs> outputs;
    if (!output_.output.empty()) {
      outputs.emplace(context, output_, main);
    } else {
      refuse_idle({{"export", !output_.exports.empty()}}, "without a result file", "add -o out.h5");
    }
    if (output_.dry_run) return;
    const emc::Comparison result = emc::compare(context, plan);
    settings_.modes = result.modes;
    if (outputs)
      outputs->write_alone([&](io::ResultFile& file) { write_result(file, plan, result); });
  }

 private:
  std::string first_;
  std::string second_;
  emc::CompareSettings settings_;
};

}  // namespace

Command emc_compare_command() {
  return {"emc compare", "Align two intensities or densities, and correlate them shell by shell",
          "odd.h5 even.h5 --shells 4:18 -o cc.h5", make_job<EmcCompare>};
}

}  // namespace ff::jobs
