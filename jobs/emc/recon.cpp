#include "comm/time_account.hpp"
#include "jobs/commands.hpp"
#include "jobs/emc/iteration_files.hpp"
#include "jobs/output/checkpoints.hpp"
#include "jobs/output/result_job.hpp"
#include "src/emc/data/stored.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

class EmcRecon final : public ResultJob {
 public:
  void declare(Options& options) override {
    options_ = &options;
    files_.declare(options);
    settings_.declare(options);
    output_.declare(options, "/intens as .npy").required();
  }

  void run(const Context& context) override {
    files_.complete(*options_, settings_);
    emc::Data data = timed(Activity::reading, [&] { return files_.open(context.log, settings_); });
    settings_.seed = output_.seed;
    const emc::Plan plan = emc::plan(context, std::move(data), settings_);
    settings_ = plan.settings;
    context.checkpoint_file->extend(
        extent(), {"num-div", "refine", "beta", "beta-factor", "beta-schedule", "update"});
    std::optional<IterationFiles> viewer;
    if (*files_.iteration_files) viewer.emplace(context, files_, output_, plan);
    emc::Result result;
    write(
        context,
        {.dataset = "/intens",
         .shape = plan.shape(),
         .preview = io::write_log_preview,
         .attributes = emc::volume_attributes(plan.input->grid, plan.input->voxel_size)},
        [&](ArraySink& intensities) {
          result = emc::reconstruct(context, plan, intensities,
                                    follow(*context.checkpoint_file, viewer));
        },
        [&](io::ResultFile& file) { write_result(file, plan, result); },
        [&] {
          if (viewer) viewer->check();
        });
  }

 private:
  [[nodiscard]] bool is_resumable() const override { return true; }
  [[nodiscard]] Index extent() const override { return settings_.iterations.value_or(1); }

  /// A checkpoint claims the viewer's files before the first is written, so that a job which is
  /// killed may replace them. A resumed job saves only once it has restored its state.
  emc::Observer follow(Checkpoints& checkpoints, std::optional<IterationFiles>& viewer) const {
    const bool goes_on = checkpoints.holds("emc");
    if (viewer && !goes_on) checkpoints.save_or_warn();
    return {
        [&, goes_on](emc::Emc& emc, const History& history, const std::vector<emc::Summary>& done) {
          refuse_fewer_iterations_than(std::ssize(done));
          if (viewer && goes_on) checkpoints.save_or_warn();
          if (viewer) viewer->start(emc, history, done);
        },
        [&](emc::Emc& emc, const History& history) {
          if (viewer) viewer->record(emc, history);
        }};
  }

  void refuse_fewer_iterations_than(Index done) const {
    if (done <= *settings_.iterations) return;
    throw InputError(
        fmt::format("the checkpoint of {} has {} iterations, and --iterations is {}.\nIt counts "
                    "from the run's start: ask for more, or drop --resume.",
                    output_.output, done, *settings_.iterations));
  }

  const Options* options_ = nullptr;
  EmcFiles files_;
  emc::Settings settings_;
};

}  // namespace

Command emc_recon_command() {
  return {"emc recon", "Orient diffraction frames, and merge them into an intensity or 2-D classes",
          "config.ini --iterations 20 -o out.h5", make_job<EmcRecon>};
}

}  // namespace ff::jobs
