// E3: phasing 32 starts of a cube, alone and as a job that also aligns and averages them.
#include "jobs/bench/bench.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/emc/phase/phase.hpp"
#include "src/emc/phase/shell_correlation.hpp"
#include "src/emc/phase/start_batch.hpp"
#include "src/emc/simulation.hpp"

namespace ff::jobs {

// Its error is 1 less the mean FSC with the particle.
void bench_e3(const Context& context, const BenchSettings& settings, const Record& record) {
  constexpr double speckles = 4;
  const Index side = std::max<Index>(128 / settings.shrink / 2 * 2, 24);
  const Range shells{2, 2 * side / 5 + 1};
  const auto edge = static_cast<double>(shells.end - 1);
  const emc::ModelGrid grid = emc::grid_of(emc::side_for(edge), false, false);
  emc::PhaseSettings phasing;
  phasing.starts = 32;
  phasing.size = side;
  phasing.shells = fmt::format("{}:{}", shells.begin, shells.end - 1);
  const Run run = planning_run(context);
  const emc::PhasePlan plan = plan_phasing(
      run,
      {"the particle", 1, grid, intensity_of(emc::Particle::icosahedron, grid, speckles, edge)},
      nullptr, phasing);
  const std::vector<float> truth =
      density_of(emc::Particle::icosahedron, plan.grid, speckles, edge);
  const auto error_of = [&](const std::vector<float>& density) {
    const emc::ModelGrid box = emc::grid_of(side, false, false);
    const emc::Alignment match{{1, 0, 0, 0},
                               emc::match_densities(context.device(), {box, view_of(density)},
                                                    {box, view_of(truth)}, {1, 0, 0, 0}, shells)
                                   .correlations};
    return 1 - match.mean();
  };

  {
    reset_peak_memory(context.device());
    const emc::PhaseProblem problem(context.device(), plan.grid,
                                    plan.intensity->moduli(0, shells, plan.grid), {});
    emc::StartBatch batch(context.device(), plan.grid, plan.batch, plan.settings);
    std::vector<emc::StartResult> results;
    const Timing timing = time_calls(context, settings.repeats, [&] {
      for (const Range part : split_range({0, phasing.starts}, plan.batch)) {
        std::vector<Index> numbers(part.size());
        std::iota(numbers.begin(), numbers.end(), part.begin);
        results = batch.run(problem, numbers);
      }
    });
    const Index peak = peak_memory(context.device());
    const Index best =
        std::ranges::min_element(results, {}, &emc::StartResult::error) - results.begin();
    record(context, {"starts", timing, error_of(download(batch.densities().part({best, best + 1}))),
                     0.2, peak});
  }

  std::vector<float> density(plan.grid.voxels());
  MemorySink sink(view_of(density).reshaped(plan.shape()));
  reset_peak_memory(context.device());
  const Timing timing = time_calls(context, settings.repeats, [&] { phase(run, plan, sink); });
  const Index peak = peak_memory(context.device());
  record(context, {"phase", timing, error_of(density), 0.1, peak});
}

}  // namespace ff::jobs
