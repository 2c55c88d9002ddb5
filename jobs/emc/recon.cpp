#include <fmt/ranges.h>

#include "comm/time_account.hpp"
#include "jobs/commands.hpp"
#include "jobs/emc/iteration_files.hpp"
#include "jobs/iterations.hpp"
#include "jobs/memory_plan.hpp"

namespace ff::jobs {
namespace {

/// Tells how a run goes, and warns once of each way in which it may go wrong.
class Commentary {
 public:
  Commentary(const Console& console, const EmcSettings& settings, const emc::Sampling& sampling)
      : console_(console),
        settings_(settings),
        rotating_modes_(sampling.rotating_modes),
        rotations_(std::ssize(sampling.rotations)),
        most_information_(std::log(static_cast<double>(sampling.count()))) {}

  void after_step(const emc::Summary& summary, const History& history) {
    const Index done = std::ssize(history.seconds);
    const double left = history.seconds.back() / static_cast<double>(done) *
                        static_cast<double>(settings_.iterations - done);
    console_.note("iteration {}: rms change {:.3e}, mutual information {:.3f} of {:.3f}{}{}", done,
                  summary.rms_change, summary.information, most_information_,
                  settings_.sigma ? "" : fmt::format(", beta {:.3g}", summary.beta),
                  left < 1 ? "" : fmt::format("; {} left", describe_seconds(left)));
    if (most_information_ == 0) return;
    if (summary.information > 0.97 * most_information_ && !std::exchange(said_frozen_, true)) {
      console_.warn(
          "the run has frozen in iteration {}: nearly every frame is locked to one orientation. "
          "Unless the picture is right already, {}",
          done, settings_.sigma ? "raise sigma" : "start with a lower beta");
    }
    // A start from noise may need a few iterations to find anything.
    constexpr Index patience = 5;
    idle_steps_ = summary.information < 0.01 * most_information_ ? idle_steps_ + 1 : 0;
    if (idle_steps_ >= (done == settings_.iterations ? 1 : patience) &&
        !std::exchange(said_idle_, true)) {
      console_.warn(
          "the run is orienting nothing in iteration {}: the mutual information is near 0. Unless "
          "that is planned, {}",
          done, settings_.sigma ? "lower sigma" : "raise beta, or use brighter frames");
    }
  }

  void at_end(const emc::FrameResults& results, Index modes, const History& history) const {
    console_.note("{} iteration(s) in {}", history.seconds.size(),
                  describe_seconds(history.seconds.back()));
    if (!*settings_.flat && !said_idle_) warn_of_crowding(results.orientations);
    if (modes == 1) return;
    std::vector<double> frames(modes);
    for (Index i = 0; i < std::ssize(results.occupancies); ++i)
      frames[i % modes] += results.occupancies[i];
    console_.note("frames in each mode: {:.0f}", fmt::join(frames, ", "));
    const auto empty =
        std::count_if(frames.begin(), frames.end(), [](double count) { return count < 0.5; });
    if (empty > 0)
      console_.warn("{} mode(s) ended with no frames; start with a lower beta, or use fewer modes",
                    empty);
  }

 private:
  void warn_of_crowding(const std::vector<std::int32_t>& orientations) const {
    std::set<Index> taken;
    double frames = 0;
    for (const std::int32_t state : orientations) {
      if (state < 0 || state >= rotations_ * rotating_modes_) continue;
      taken.insert(state / rotating_modes_);
      ++frames;
    }
    const auto all = static_cast<double>(rotations_);
    const double if_random = all * -std::expm1(-frames / all);
    if (static_cast<double>(taken.size()) > 0.25 * if_random - 1) return;
    console_.warn(
        "the frames crowd into {} orientations, where random ones would take {:.0f}. Unless the "
        "sample is aligned, the run has collapsed: mask the brightest central pixels, or try "
        "another start",
        taken.size(), if_random);
  }

  const Console& console_;
  const EmcSettings& settings_;
  Index rotating_modes_;
  Index rotations_;
  double most_information_;
  Index idle_steps_ = 0;
  bool said_frozen_ = false;
  bool said_idle_ = false;
};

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

void visit_summaries(State& state, std::vector<emc::Summary>& summaries) {
  for (const auto& [name, member] : emc::Summary::recorded) {
    std::vector<double> values(summaries.size());
    std::transform(summaries.begin(), summaries.end(), values.begin(), std::mem_fn(member));
    state.list(name, values);
    summaries.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) summaries[i].*member = values[i];
  }
}

class EmcRecon final : public Job {
 public:
  void declare(Options& options) override {
    options_ = &options;
    settings_.declare(options);
    output_.declare(options).required();
  }

  void run(const Context& context) override {
    settings_.complete(*options_, context.console);
    context.checkpoints->open(output_);
    context.checkpoints->extensible = true;
    EmcInput input = [&] {
      const Spending spending(Activity::reading);
      return EmcInput(context.console, settings_);
    }();
    const emc::Plan plan = plan_rotations(context, input, output_.dry_run);
    std::optional<IterationFiles> files;
    if (*settings_.iteration_files) files.emplace(context, settings_, output_, input);
    const Shape shape{input.sampling.modes(), input.grid.side, input.grid.side, input.grid.depth};
    const Outputs outputs(context, output_,
                          MainArray{.dataset = "/intens", .shape = shape, .logarithmic = true});
    if (output_.dry_run) return;

    if (settings_.start_model.empty() && !context.checkpoints->holds("emc"))
      context.console.note("the start is noise; another --seed than {} gives another",
                           output_.seed);
    emc::Emc emc(context.world, context.device(), plan, input.sampling, input.frames);
    emc.start(settings_.method(), input.take_start(settings_, output_.seed), input.scales);
    std::vector<emc::Summary> summaries;
    const Checkpoints::Kept kept_summaries = context.checkpoints->keep(
        "summaries", [&](State& state) { visit_summaries(state, summaries); });
    KeptMethod kept(context, emc, "emc");
    const History& history = kept.history;
    if (std::ssize(summaries) > settings_.iterations) {
      throw InputError(
          fmt::format("the checkpoint of {} has {} iterations, and --iterations is {}.\nIt counts "
                      "from the run's start: ask for more, or drop --resume.",
                      output_.output, summaries.size(), settings_.iterations));
    }
    if (files) files->start(emc, history, summaries);
    Commentary commentary(context.console, settings_, input.sampling);
    kept.run(settings_.iterations, [&] {
      summaries.push_back(emc.summary());
      if (files) files->record(emc, history);
      commentary.after_step(emc.summary(), history);
    });
    commentary.at_end(emc.results(), shape[0], history);
    outputs.write([&](io::ResultFile& file) {
      write_model(file, emc, input);
      write_frame_results(file, emc, input);
      write_emc_history(file, history, summaries);
    });
  }

 private:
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
