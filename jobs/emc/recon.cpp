#include "comm/time_account.hpp"
#include "jobs/commands.hpp"
#include "jobs/emc/commentary.hpp"
#include "jobs/emc/iteration_files.hpp"
#include "jobs/host_plan.hpp"
#include "jobs/iterations.hpp"
#include "jobs/memory_plan.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

emc::Plan plan_rotations(const Context& context, const EmcInput& input, bool dry_run) {
  const Index room = with_margin(memory_per_rank(context));
  const auto plan_for = [&](int ranks) {
    return emc::Plan(context.device(), input.grid, input.sampling, input.frames, ranks, room);
  };
  const auto planner = [&](int ranks) {
    const emc::Plan plan = plan_for(ranks);
    return for_each_rank([&](int, int rank) {
      return RankPlan{
          fmt::format("{}, {} frames at once",
                      describe_range("rotations", input.sampling.rotations_of(rank, ranks)),
                      plan.sizes.block),
          plan.bytes(input.sampling.count_of(rank, ranks))};
    })(ranks);
  };
  check_memory(context, planner, dry_run);
  return plan_for(context.world.size());
}

void count_host_memory(const Context& context, const EmcInput& input, bool iteration_files) {
  // The results of each frame are kept, and summed over the ranks in a copy.
  constexpr Index frame_results = 5;
  context.host->tables +=
      2 * input.frames.total * (frame_results + input.sampling.modes()) * Index{sizeof(double)};
  // The weights come to the host with their sums. The viewer's files take them in float64.
  const Index per_voxel =
      Index{sizeof(emc::Merged) + sizeof(float)} + (iteration_files ? Index{sizeof(double)} : 0);
  context.host->add_passing(input.sampling.modes() * input.grid.voxels() * per_voxel);
}

class EmcRecon final : public Job {
 public:
  void declare(Options& options) override {
    options_ = &options;
    settings_.declare(options);
    output_.declare(options, "/intens as .npy").required();
  }

  [[nodiscard]] bool keeps_checkpoints() const override { return !output_.dry_run; }

  void run(const Context& context) override {
    settings_.complete(*options_, context.console);
    context.checkpoints->open(output_, settings_.iterations);
    EmcInput input = timed(Activity::reading,
                           [&] { return EmcInput(context.console, settings_, context.world); });
    const emc::Plan plan = plan_rotations(context, input, output_.dry_run);
    std::optional<IterationFiles> files;
    if (*settings_.iteration_files) files.emplace(context, settings_, output_, input);
    const Shape shape{input.sampling.modes(), input.grid.side, input.grid.side, input.grid.depth};
    Outputs outputs(
        context, output_,
        MainArray{.dataset = "/intens", .shape = shape, .preview = io::write_log_preview});
    if (files) files->check();
    if (output_.dry_run) return count_host_memory(context, input, files.has_value());

    // A checkpoint claims the iterations' files before the first is written, so that a job which
    // is killed may replace them.
    const bool goes_on = context.checkpoints->holds("emc");
    if (files && !goes_on) context.checkpoints->save_or_warn();
    if (settings_.start_model.empty() && !goes_on)
      context.console.note("the start is noise; another --seed than {} gives another",
                           output_.seed);
    emc::Emc emc(context.world, context.device(), plan, input.sampling, input.frames);
    emc.start(settings_.method(), input.take_start(settings_, output_.seed), input.scales);
    std::vector<emc::Summary> summaries;
    const CheckpointSection kept_summaries = context.checkpoints->keep(
        "summaries", [&](State& state) { visit_summaries(state, summaries); });
    KeptMethod kept(context, emc, "emc");
    const History& history = kept.history;
    refuse_fewer_iterations_than(std::ssize(summaries));
    if (files && goes_on) context.checkpoints->save_or_warn();
    if (files) files->start(emc, history, summaries);
    Diagnostics diagnostics(context.console, settings_, input.sampling);
    kept.run(settings_.iterations, [&] {
      summaries.push_back(emc.summary());
      if (files) files->record(emc, history);
      diagnostics.after_step(emc.summary(), history);
    });
    diagnostics.at_end(emc.results(), shape[0], history);
    outputs.write([&](io::ResultFile& file) {
      write_model(file, emc, input);
      write_frame_results(file, emc, input);
      write_emc_history(file, history, summaries);
    });
  }

 private:
  void refuse_fewer_iterations_than(Index done) const {
    if (done <= settings_.iterations) return;
    throw InputError(
        fmt::format("the checkpoint of {} has {} iterations, and --iterations is {}.\nIt counts "
                    "from the run's start: ask for more, or drop --resume.",
                    output_.output, done, settings_.iterations));
  }

  const Options* options_ = nullptr;
  EmcSettings settings_;
  OutputSettings output_;
};

}  // namespace

Command emc_recon_command() {
  return {"emc recon", "Orient diffraction frames, and merge them into an intensity or 2-D classes",
          "config.ini --iterations 20 -o out.h5", make_job<EmcRecon>};
}

}  // namespace ff::jobs
