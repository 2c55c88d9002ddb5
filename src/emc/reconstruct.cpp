#include "src/emc/reconstruct.hpp"

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"
#include "src/core/memory_plan.hpp"
#include "src/core/snapshot.hpp"
#include "src/emc/diagnostics.hpp"
#include "src/solve/checkpointed_method.hpp"

namespace ff::emc {
namespace {

Blocking plan_memory(const Run& run, const Input& input, const Settings& settings) {
  const Workload work = input.workload(run, settings);
  const Sampling& sampling = input.first_sampling();
  const GridShape running = input.frames.ranks.shape();
  const Blocking own(work.device, work.grid, sampling, input.frames.sizes_of_share(),
                     running.columns, work.room, work.fine);
  check_memory(run, [&](int ranks) {
    const bool these = ranks == run.ranks.size();
    const GridShape grid = these ? running : work.grid_of(ranks);
    const Blocking blocking = these ? own : work.blocking_on(grid);
    return for_each_rank([&](int, int rank) {
      const int column = grid.column_of(rank);
      const Range frames = share_of({0, input.frames.used()}, grid.rows, grid.row_of(rank));
      return RankPlan{
          fmt::format("{}, {}, {} frames at once",
                      describe_range("rotations", sampling.rotations_of(column, grid.columns)),
                      describe_range("frames", frames), blocking.sizes.block),
          blocking.bytes(sampling.count_of(column, grid.columns))};
    })(ranks);
  });
  if (run.dry_run)
    show_modelled_time(run, "a step", work.seconds_on(work.grid_of(run.ranks_to_plan())),
                       work.seconds_on({}));
  return own;
}

void count_host_memory(const Run& run, const Input& input, Index starts) {
  // The results of each frame are kept by the method, and again in the Result.
  constexpr Index frame_results = 5;
  run.host->tables +=
      2 * input.frames.total * (frame_results + input.sampling.modes()) * Index{sizeof(double)};
  if (input.coarse) {
    run.host->tables += 2 * input.frames.total * most_likely * Index{sizeof(std::int32_t)} +
                        input.sampling.count() * Index{sizeof(Hypothesis) + sizeof(Rotation)};
  }
  // The weights come to the host with their sums.
  run.host->add_passing(input.sampling.modes() * input.grid.voxels() *
                        Index{sizeof(Merged) + sizeof(float)});
  if (starts > 1)
    run.host->tables += 4 * input.sampling.modes() * input.grid.voxels() * Index{sizeof(float)};
}

void visit_summaries(State& state, std::vector<Summary>& summaries) {
  for (const auto& [name, member] : Summary::recorded) {
    std::vector<double> values = column_of(summaries, member);
    state.list(name, values);
    summaries.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) summaries[i].*member = values[i];
  }
}

/// What a run was asked for. Checkpoints of release 0.1.0 lack it.
struct Course {
  static constexpr const char* section = "emc course";

  Index iterations = 0;
  bool as_dragonfly = false;
  Index divisions = 0;  ///< of the rotations that its orientations index
  Index coarse_iterations = 0;

  void visit(State& state) {
    state.value("iterations", iterations);
    state.value("divisions", divisions);
    state.value("coarse iterations", coarse_iterations);
    Index flag = as_dragonfly ? 1 : 0;
    state.value("as dragonfly", flag);
    as_dragonfly = flag != 0;
  }

  static Course of_checkpoint(const Run& run) {
    Course earlier;
    std::ignore = run.checkpoints->keep(section, [&](State& state) { earlier.visit(state); });
    return earlier;
  }
};

/// A run with all that its checkpoints hold.
class CheckpointedRun {
 public:
  CheckpointedRun(const Run& run, const Plan& plan) : emc(plan.make_method(run)), plan_(plan) {
    const Settings& settings = plan.settings;
    emc->steering = {std::max<Index>(settings.coarse_iterations, 1),
                     plan.input->start.empty() ? 0 : 0.6};
    emc->start(settings.method(), plan.input->first_model(settings), plan.input->scales);
    // The earlier run has gone the whole course, up to a beta of about 1.
    if (settings.refines_at_once)
      emc->steering = {1, 1, 1 / usual_beta(plan.input->frames.mean_count())};
    kept_ = {
        run.checkpoints->keep("summaries",
                              [this](State& state) { visit_summaries(state, summaries); }),
        run.checkpoints->keep(Course::section, [this](State& state) { course.visit(state); }),
        run.checkpoints->keep("emc starts", [this](State& state) { visit_starts(state); }),
        run.checkpoints->keep("emc likely", [this](State& state) { emc->visit_likely(state); })};
    course.iterations = *plan.settings.iterations;
    course.coarse_iterations = settings.coarse_iterations;
    course.as_dragonfly = plan.settings.as_dragonfly;
    steps.emplace(run, *emc, "emc");
  }

  /// Call it at the end of a start. Begins the next and returns true, or else takes up the
  /// likeliest.
  bool next_start(const Log& log) {
    const Index starts = plan_.settings.starts;
    if (starts == 1 || finished_starts_ == starts) return false;
    const double likelihood = emc->assess(true);
    log.note("start {} of {}: log-likelihood {:.8g}", ++finished_starts_, starts, likelihood);
    const auto visit = [this](State& state) {
      visit_summaries(state, summaries);
      steps->history.visit(state);
      emc->visit(state);
      emc->visit_likely(state);
      emc->steering.visit(state);
    };
    if (best_.empty() || likelihood > best_likelihood_) {
      best_ = take_snapshot(visit);
      best_likelihood_ = likelihood;
    }
    if (finished_starts_ == starts) {
      restore_snapshot(std::exchange(best_, {}), visit);
      log.note("the likeliest start is kept, with {:.8g}", best_likelihood_);
      return false;
    }
    summaries.clear();
    steps->history = {};
    emc->start(plan_.settings.method(), plan_.input->first_model(plan_.settings, finished_starts_),
               plan_.input->scales);
    return true;
  }

  std::unique_ptr<Emc> emc;
  std::vector<Summary> summaries;
  Course course;
  std::optional<CheckpointedMethod> steps;

 private:
  void visit_starts(State& state) {
    emc->steering.visit(state);
    state.value("finished", finished_starts_);
    state.value("best likelihood", best_likelihood_);
    state.bytes("best", best_);
  }

  const Plan& plan_;
  Index finished_starts_ = 0;
  double best_likelihood_ = 0;
  std::string best_;  ///< a snapshot of the likeliest start so far
  std::vector<CheckpointSection> kept_;
};

/// Completes the settings so that they go on from any checkpoint.
void complete_for(const Run& run, Settings& settings, bool has_background) {
  const Course earlier = Course::of_checkpoint(run);
  // A checkpoint of release 0.1.0 has no course. Its job keeps its beta in later checkpoints too.
  settings.as_dragonfly = settings.as_dragonfly ||
                          (run.checkpoints->holds(Course::section) ? earlier.as_dragonfly
                                                                   : run.checkpoints->holds("emc"));
  const bool counted = settings.iterations.has_value();
  settings.complete(run.log, has_background);
  if (earlier.iterations == 0) return;
  const bool finer =
      earlier.divisions > 0 && !settings.num_div.empty() && settings.num_div[0] > earlier.divisions;
  if (!counted) settings.iterations = earlier.iterations + (finer ? refining_iterations : 0);
  settings.coarse_iterations = *settings.refine
                                   ? std::min(earlier.coarse_iterations, *settings.iterations - 1)
                                   : *settings.iterations;
}

}  // namespace

std::vector<double> column_of(const std::vector<Summary>& summaries, double Summary::* member) {
  std::vector<double> values(summaries.size());
  std::ranges::transform(summaries, values.begin(), member);
  return values;
}

Shape Plan::shape() const {
  return {input->sampling.modes(), input->grid.side, input->grid.side, input->grid.depth};
}

std::unique_ptr<Emc> Plan::make_method(const Run& run) const {
  return std::make_unique<Emc>(run.device(), blocking, input->first_sampling(), input->frames,
                               settings.method(), input->fine_sampling());
}

Plan plan(const Run& run, Data data, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  complete_for(run, settings, take_backgrounds(data, settings));
  const auto input = timed(Activity::reading, [&] {
    return std::make_shared<const Input>(run, std::move(data), settings);
  });
  const Blocking blocking = plan_memory(run, *input, settings);
  count_host_memory(run, *input, settings.starts);
  return {std::move(settings), input, blocking};
}

Result reconstruct(const Run& run, const Plan& plan, ArraySink& intensities,
                   const Observer& observer) {
  const Run::Scope scope(run);
  intensities.require(plan.shape(), 1);
  if (plan.input->start.empty() && !run.checkpoints->holds("emc"))
    run.log.note("the start is noise; another --seed than {} gives another", plan.settings.seed);
  const auto state = std::make_shared<CheckpointedRun>(run, plan);
  Emc& emc = *state->emc;
  const History& history = state->steps->history;
  if (observer.before_steps) observer.before_steps(emc, history, state->summaries);
  Diagnostics diagnostics(run.log, plan.settings);
  const Index divisions = plan.settings.num_div.empty() ? 0 : plan.settings.num_div[0];
  do {
    state->steps->run_to(
        *plan.settings.iterations,
        [&] {
          state->course.divisions = divisions;
          state->summaries.push_back(emc.summary());
          if (observer.after_step) observer.after_step(emc, history);
          diagnostics.after_step(emc.sampling(), emc.summary(), history);
        },
        [&] { intensities.add_whole(emc.model(), run.ranks.rank()); });
  } while (state->next_start(run.log));
  // A finished checkpoint's orientations may index another sampling, or the order of release 0.1.0.
  if (std::exchange(state->course.divisions, divisions) != divisions) emc.assess(false);
  diagnostics.at_end(emc.results(), plan.shape()[0], history);
  intensities.add_whole(emc.model(), run.ranks.rank());
  synchronize(run.device());
  return {emc.weights(), emc.results(), history, state->summaries, state};
}

}  // namespace ff::emc
