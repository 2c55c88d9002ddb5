// T7: estimating how a foam of 256 x 512 x 512 voxels deforms, from 4 half turns of 256 views.
#include <numbers>

#include "jobs/bench/bench.hpp"
#include "kernels/core/random.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/projector.hpp"
#include "src/tomo/reconstruct.hpp"
#include "src/tomo/test_objects.hpp"

namespace ff::jobs {
namespace {

/// Balls of 2 to 5 voxels' radius, which stay within what all views cover.
std::vector<Ellipsoid> foam_in(const Shape& volume) {
  std::vector<Ellipsoid> balls(std::max<Index>(element_count(volume) / 2000, 20));
  const auto side = static_cast<float>(volume[2]);
  for (Index i = 0; i < std::ssize(balls); ++i) {
    const RandomWords words = random_words(0, 0, i);
    const auto fraction = [](std::uint32_t word) { return static_cast<float>(uniform(word)); };
    const float reach = (0.5F * side - 8) * std::sqrt(fraction(words.a));
    const float angle = 2 * std::numbers::pi_v<float> * fraction(words.b);
    const float z = 0.8F * static_cast<float>(volume[0]) * (fraction(words.c) - 0.5F);
    const float radius = 2 + 3 * fraction(words.d);
    balls[i] = {
        reach * std::cos(angle), reach * std::sin(angle), z, radius, radius, radius, 8 / side};
  }
  return balls;
}

double distance_from(const View<const float>& foam, const Run& run, const tomo::Plan& plan) {
  const Array<float> volume = zeros<float>(plan.shape(), run.device());
  MemorySink sink(volume);
  tomo::reconstruct(run, plan, sink);
  run.ranks.allreduce(volume);
  axpby(-1, foam, 1, volume);
  return std::sqrt(dot(volume, volume));
}

}  // namespace

void bench_t7(const Context& context, const BenchSettings& settings, const Record& record) {
  constexpr Index blocks = 4;
  const Device device = context.device();
  // The movement and its smoothing do not shrink, and need some room.
  const Index side = std::max<Index>(settings.side(512), 96);
  const Shape volume{settings.slices.value_or(side / 2), side, side};
  const Index views = blocks * std::max<Index>(settings.side(256), 48);
  tomo::Settings recon;
  recon.scan.angles.range = {0, 180 * blocks};
  if (settings.full_precision) recon.compute.precision = tomo::Precision::full;

  const tomo::KeyFields truth = tomo::test_warp(volume, 4);
  const Array<float> frames({views, volume[0], side}, device);
  const Array<float> foam(volume, device);
  draw_ellipsoids(foam_in(volume), Profile::solid, static_cast<float>(-tomo::middle_of(volume[0])),
                  foam);
  {
    Shape detector{volume[0], side};
    const tomo::Geometry rigid =
        tomo::GeometrySettings()
            .around(volume, tomo::even_angles(views, 0, 180 * blocks, false), detector)
            .used;
    tomo::Projector(tomo::deformed_by(truth, rigid, false, device),
                    tomo::share_with(rigid, {0, views}), RankGrid(),
                    {device, tomo::BackProjection::matched, tomo::Precision::full})
        .forward(foam, frames);
  }

  const Run run = planning_run(context);
  const tomo::Scan scan = tomo::scan_of(memory_source("the workload", frames));
  tomo::Settings searching = recon;
  searching.deform_search.blocks = blocks;
  std::optional<tomo::Plan> plan;
  reset_peak_memory(device);
  const Timing timing = time_call(context, [&] { plan = tomo::plan(run, scan, searching); }, [] {});
  const Index peak = peak_memory(device);

  // Volumes are compared, and not fields: no view shows a movement along its own rays.
  const double estimated = distance_from(foam, run, plan.value());
  const double rigid = distance_from(foam, run, tomo::plan(run, scan, recon));
  recon.deform.fields = {
      table_source("the true field", truth.stored_values(), truth.stored_shape())};
  const double known = distance_from(foam, run, tomo::plan(run, scan, recon));
  record(context,
         {"estimate-deform", timing, std::abs((estimated - known) / (rigid - known)), 0.25, peak});
}

}  // namespace ff::jobs
