// H3: holograms for a modulator of 1080 x 1920 in three colours, from 9 x 9 views of that size.
#include "jobs/bench/holo/direct_overlap.hpp"
#include "jobs/bench/holo/views.hpp"
#include "kernels/core/elementwise.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/holo/fit/fit.hpp"
#include "src/holo/fit/optimiser.hpp"

namespace ff::jobs {
namespace {

/// A slanted wall from -3 to 1 pixels per view step, behind a disc at 3.
Source wall_and_disc(const Shape& size) {
  std::vector<double> map(element_count(size));
  for (Index i = 0; i < std::ssize(map); ++i) {
    const Index row = i / size[1];
    const double y = static_cast<double>(row) / static_cast<double>(size[0]) - 0.5;
    const double x = static_cast<double>(i % size[1]) / static_cast<double>(size[1]) - 0.5;
    map[i] = std::hypot(y, x) < 0.25 ? 3 : 4 * x - 1;
  }
  return table_source("the disparities", map, size);
}

holo::Plan modulator_plan(const Context& context, const View<const std::uint8_t>& levels,
                          holo::Encoding encoding, Index frames) {
  holo::Settings chosen;
  chosen.optics.modulator = {levels.extent(2), levels.extent(3)};
  chosen.optics.flip_u = false;
  chosen.optics.ray_plane = 0;
  chosen.optics.disparity_maps = wall_and_disc(chosen.optics.modulator);
  chosen.coding.encoding = encoding;
  chosen.frames = frames;
  return holo::plan(planning_run(context), holo::light_field_of(memory_source("the views", levels)),
                    chosen);
}

std::vector<holo::Exact> values_at(const std::vector<Complex>& field,
                                   const std::vector<Index>& pixels) {
  std::vector<holo::Exact> values(pixels.size());
  std::ranges::transform(pixels, values.begin(), [&](Index pixel) { return field[pixel]; });
  return values;
}

/// Of this rank's first plane, in two stages: its ray plane against the rays' sum, and the hologram
/// against that plane's propagation.
double overlap_error(const holo::Plan& plan, const View<const std::uint8_t>& levels,
                     const holo::ViewSamples& views, const holo::ViewMaps& maps,
                     const View<const Complex>& hologram) {
  const holo::Optics& optics = plan.optics;
  const Index channel = plan.share.channel(0);
  const holo::Rays rays = plan.rays(views, 0);
  holo::Optics at_rays = optics;
  at_rays.distance = 0;
  const Array<Complex> made(optics.plane(), hologram.device());
  holo::OverlapSynthesis(at_rays, plan.phases(), made.device())
      .make(plan.fitted(rays), maps.disparities, channel, made);
  const std::vector<Complex> ray_plane = download(made);

  const std::vector<float> amplitudes = holo::Tone().amplitudes(255);
  const std::vector<std::int16_t> disparities = download(maps.values);
  const holo::DirectOverlap direct{
      optics, channel,
      [&](int view, Index pixel) {
        return amplitudes[levels.data()[(view * made.size() + pixel) * 3 + channel]];
      },
      [&](int view, Index pixel) {
        return maps.disparities.unit * static_cast<float>(disparities[view * made.size() + pixel]);
      },
      [&](Index pixel) { return uniform(random_words(rays.seed, rays.stream, pixel).a); }};
  const std::vector<Index> pixels = probed_pixels(optics.plane());
  std::vector<holo::Exact> exact(pixels.size());
  for_each(Cpu{}, std::ssize(pixels), [&](Index i) { exact[i] = direct.at(pixels[i]); });
  return std::max(
      relative_error(values_at(ray_plane, pixels), exact),
      relative_error(values_at(download(hologram), pixels),
                     direct_pixels(ray_plane, optics.plane(), optics.to_hologram(channel),
                                   optics.plane_to_hologram(), pixels)));
}

void bench_overlap_add(const Context& context, const BenchSettings& settings, const Record& record,
                       const View<const std::uint8_t>& levels) {
  const holo::Plan plan = modulator_plan(context, levels, holo::Encoding::phase, 1);
  if (plan.phases() != holo::RayPhases::per_point)
    throw InputError("H3 needs at least 2 x 2 views.\nChange --grid.");
  const Device device = context.device();
  reset_peak_memory(device);
  const holo::ViewSamples views = plan.load_views(context);
  const holo::ViewMaps maps = plan.scene_depth().of_each_view(plan.scene_depth().middle(context));
  const Array<Complex> fields({plan.share.size(), levels.extent(2), levels.extent(3)}, device);
  holo::OverlapSynthesis synthesis(plan.optics, plan.phases(), device);
  const Timing time = time_calls(context, settings.repeats, [&] {
    for (Index own = 0; own < plan.share.size(); ++own)
      synthesis.make(plan.fitted(plan.rays(views, own)), maps.disparities, plan.share.channel(own),
                     holo::plane_of(fields, own));
  });
  const Index peak = peak_memory(device);
  const bool checks = context.ranks.rank() == 0;
  record(context, {"overlap-add", time,
                   checks ? overlap_error(plan, levels, views, maps, holo::plane_of(fields, 0)) : 0,
                   2e-4, peak});
}

/// Of the slope along the gradient, against the loss's central difference.
double gradient_error(const Context& context, const holo::Plan& plan, holo::Objective& objective,
                      const View<Complex>& fields) {
  const Array<Complex> gradients(fields.shape(), fields.device());
  objective.descend(fields, [&](const holo::Objective::Slope& slope) {
    copy(slope.gradients, gradients.part(slope.planes));
  });
  const double squares = context.ranks.allreduce(dot(as_floats(gradients), as_floats(gradients)));
  const auto values = static_cast<double>(element_count(plan.shape()));
  const double length = 0.005 * std::sqrt(values / squares);
  const auto loss_after = [&](double step) {
    axpby(static_cast<float>(step), as_floats(gradients), 1, as_floats(fields));
    return objective.descend(fields, [](const holo::Objective::Slope&) {}).misfit;
  };
  const double ahead = loss_after(length);
  const double slope = (ahead - loss_after(-2 * length)) / (2 * length);
  return std::abs(slope / (2 * squares * static_cast<double>(plan.optics.channels()) / values) - 1);
}

/// Of a field's wave on the last plane in focus, through a fan like the objective's.
double wave_error(const holo::Plan& plan, const View<const Complex>& field) {
  const holo::Optics& optics = plan.optics;
  const holo::Fan::Size size = fan_size(optics, aim_of(plan), plan.share);
  std::vector<holo::Transfer> transfers(size.planes, optics.travel(0, -optics.distance));
  transfers.back() = optics.travel(0, plan.depths.back() - optics.distance);
  const std::unique_ptr<holo::Fan> fan = plan_fan(size, field.device());
  const Array<Complex> waves({size.planes, 1, size.field[0], size.field[1]}, field.device());
  fan->forward(fan->tabulate(transfers), field, waves);
  const std::vector<Index> pixels = probed_pixels(size.field);
  return relative_error(
      values_at(download(waves.part({size.planes - 1, size.planes})), pixels),
      direct_pixels(download(field), size.field, transfers.back(), size.padded, pixels));
}

void bench_optimiser(const Context& context, const BenchSettings& settings, const Record& record,
                     const View<const std::uint8_t>& levels) {
  const holo::Plan plan = modulator_plan(context, levels, holo::Encoding::optimized, 8);
  reset_peak_memory(context.device());
  const Array<Complex> fields({plan.share.size(), levels.extent(2), levels.extent(3)},
                              context.device());
  const holo::ViewSamples views = plan.load_views(context);
  holo::Objective objective = objective_of(context, plan, views);
  holo::Optimiser method(objective, plan.modulator, plan.share,
                         {plan.settings.fit.iterations.value_or(0), 0}, fields, context.ranks);
  const Timing time = time_calls(context, settings.repeats, [&] { method.step(); });
  const Index peak = peak_memory(context.device());
  const double error = context.ranks.rank() == 0 ? wave_error(plan, fields.part({0, 1})) : 0;
  record(context, {"optimized", time,
                   std::max(error, gradient_error(context, plan, objective, fields)), 2e-3, peak});
}

}  // namespace

void bench_h3(const Context& context, const BenchSettings& settings, const Record& record) {
  const Array<std::uint8_t> levels = hashed_views(settings, {9, 9, 1080, 1920});
  bench_overlap_add(context, settings, record, levels);
  bench_optimiser(context, settings, record, levels);
}

}  // namespace ff::jobs
