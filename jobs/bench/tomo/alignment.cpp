// T4: aligning 1024 parallel views of 256 x 1024 pixels, which jump by 5 pixels rms along both
// axes.
#include "jobs/bench/bench.hpp"
#include "kernels/core/random.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/tomo/align/align.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/test_objects.hpp"

namespace ff::jobs {

void bench_t4(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = settings.side(1024);
  const Index rows = settings.slices.value_or(settings.side(256));
  const std::vector<double> radians = tomo::to_radians(tomo::even_angles(side, 0, 180, false));
  const double jitter = 5 / static_cast<double>(settings.shrink);
  const Index width = side * 9 / 10;  // so that it stays in view
  const Array<float> frames({side, rows, side}, context.device());
  tomo::ViewShifts misses(2 * side);
  for (Index view = 0; view < side; ++view) {
    const double down = misses[2 * view] = rows < 8 ? 0 : jitter * normal(random_words(0, 0, view));
    const double along = misses[2 * view + 1] = jitter * normal(random_words(0, 1, view));
    tomo::project_ellipsoids(tomo::absorbing_specimen({rows, width, width}), {radians[view]},
                             static_cast<float>(tomo::middle_of(side) + along),
                             static_cast<float>(-tomo::middle_of(rows) - down),
                             frames.part({view, view + 1}));
  }

  const Run run = planning_run(context);
  std::optional<tomo::AlignPlan> plan;
  tomo::Alignment found;
  reset_peak_memory(context.device());
  const Timing timing = time_calls(context, settings.repeats, [&] {
    tomo::AlignSettings chosen;
    chosen.scan.angles.range = {0, 180};
    if (settings.full_precision) chosen.compute.precision = tomo::Precision::full;
    plan = tomo::plan_alignment(run, tomo::scan_of(memory_source("the workload", frames)), chosen);
    found = tomo::align(run, *plan);
  });

  // The error is in pixels rms. It includes the centre's, but not the sample's place.
  std::ranges::transform(found.shifts, misses, misses.begin(), std::minus());
  tomo::remove_translation(plan->geometry, true, misses);
  record(context, {"align", timing, tomo::rms_of(misses), 0.1, peak_memory(context.device())});
  context.log.note("  {} rounds", found.history.residuals.size());
}

}  // namespace ff::jobs
