#include "src/emc/reconstruct.hpp"

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"
#include "src/core/memory_plan.hpp"
#include "src/emc/diagnostics.hpp"
#include "src/solve/checkpointed_method.hpp"

namespace ff::emc {
namespace {

Blocking plan_rotations(const Run& run, const Input& input) {
  const Index room = with_margin(memory_per_rank(run));
  const auto blocking_for = [&](int ranks) {
    return Blocking(run.device(), input.grid, input.sampling, input.frames, ranks, room);
  };
  check_memory(run, [&](int ranks) {
    const Blocking blocking = blocking_for(ranks);
    return for_each_rank([&](int, int rank) {
      return RankPlan{
          fmt::format("{}, {} frames at once",
                      describe_range("rotations", input.sampling.rotations_of(rank, ranks)),
                      blocking.sizes.block),
          blocking.bytes(input.sampling.count_of(rank, ranks))};
    })(ranks);
  });
  return blocking_for(run.ranks.size());
}

void count_host_memory(const Run& run, const Input& input) {
  // The results of each frame are kept by the method, and again in the Result.
  constexpr Index frame_results = 5;
  run.host->tables +=
      2 * input.frames.total * (frame_results + input.sampling.modes()) * Index{sizeof(double)};
  // The weights come to the host with their sums.
  run.host->add_passing(input.sampling.modes() * input.grid.voxels() *
                        Index{sizeof(Merged) + sizeof(float)});
}

void visit_summaries(State& state, std::vector<Summary>& summaries) {
  for (const auto& [name, member] : Summary::recorded) {
    std::vector<double> values = column_of(summaries, member);
    state.list(name, values);
    summaries.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) summaries[i].*member = values[i];
  }
}

/// A run with all that its checkpoints hold.
struct CheckpointedRun {
  CheckpointedRun(const Run& run, const Plan& plan) : emc(plan.make_method(run)) {
    emc->start(plan.settings.method(), plan.input->first_model(plan.settings), plan.input->scales);
    kept_summaries = run.checkpoints->keep(
        "summaries", [this](State& state) { visit_summaries(state, summaries); });
    steps.emplace(run, *emc, "emc");
  }

  std::unique_ptr<Emc> emc;
  std::vector<Summary> summaries;
  CheckpointSection kept_summaries;
  std::optional<CheckpointedMethod> steps;
};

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
  return std::make_unique<Emc>(run.ranks, run.device(), blocking, input->sampling, input->frames);
}

Plan plan(const Run& run, Data data, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.complete(run.log);
  const auto input = timed(Activity::reading, [&] {
    return std::make_shared<const Input>(run.log, std::move(data), settings, run.ranks);
  });
  const Blocking blocking = plan_rotations(run, *input);
  count_host_memory(run, *input);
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
  Diagnostics diagnostics(run.log, plan.settings, plan.input->sampling);
  state->steps->run_to(plan.settings.iterations, [&] {
    state->summaries.push_back(emc.summary());
    if (observer.after_step) observer.after_step(emc, history);
    diagnostics.after_step(emc.summary(), history);
  });
  diagnostics.at_end(emc.results(), plan.shape()[0], history);
  intensities.add_whole(emc.model(), run.ranks.rank());
  synchronize(run.device());
  return {emc.weights(), emc.results(), history, state->summaries, state};
}

}  // namespace ff::emc
