#include "src/holo/reconstruct.hpp"

#include <fmt/ranges.h>

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"
#include "kernels/holo/pixels.hpp"
#include "src/holo/planes.hpp"
#include "src/solve/checkpointed_method.hpp"

namespace ff::holo {
namespace {

/// The fields stay, while synthesis, the preview and the encoding come and go.
Index peak_bytes(const Plan& plan, const Share& share, Index synthesis_bytes) {
  const Optics& optics = plan.optics;
  const EncodingSettings& coding = plan.settings.coding;
  const Index plane = element_count(optics.hogels.plane()) * Index{sizeof(Complex)};
  return share.size() * plane +
         std::max({plan.views.bytes(share.channels()) + synthesis_bytes +
                       (coding.fits() ? share.channels().size() * plane : 0),
                   plan.settings.preview ? Display::bytes(optics, plan.preview_shots()) : 0,
                   coding.encoding ? Encoder::bytes(*coding.encoding, optics.hogels.plane()) : 0});
}

void count_views_on_host(const Run& run, const ChosenViews& views, Range channels) {
  run.host->chunks += ReadPlan::bytes({views.reads(channels)}, run.ranks, true);
  run.host->add_passing(views.decoding_bytes() +
                        (run.device() == Device::cpu ? 0 : views.bytes(channels)));
}

void make_planes(const Run& run, const Plan& plan, Synthesis& synthesis, const ViewSamples& views,
                 const View<Complex>& fields) {
  std::vector<float> made(plan.share.size());  // 1 for each plane that is finished
  const CheckpointSection kept = run.checkpoints->keep("making", [&](State& state) {
    visit_planes(state, fields, run.ranks);
    state.array("made", view_of(made), Space::stacked({plan.share.size()}, Device::cpu, run.ranks));
  });
  for_each_plane(run, "holograms", std::ranges::count(made, 0), [&](Index) {
    const Index own = std::ranges::find(made, 0) - made.begin();
    made[own] = 1;
    synthesis.make(plan.rays(views, own), plan.share.channel(own), plane_of(fields, own));
  });
}

History synthesise(const Run& run, const Plan& plan, const View<Complex>& fields) {
  const ViewSamples views = plan.load_views(run);
  Synthesis synthesis(plan.optics, run.device());
  if (!run.checkpoints->holds("fitting")) make_planes(run, plan, synthesis, views, fields);
  const EncodingSettings& coding = plan.settings.coding;
  if (!coding.fits()) return {};
  const EncodingMethod& method = method_of(*coding.encoding);
  return run_iterations(run, *method.fit(synthesis, views, plan.share, fields, run.ranks),
                        method.fit_name, *coding.iterations, "fitting");
}

Array<float> preview_of(const Run& run, const Plan& plan, const View<Complex>& fields) {
  Display display(plan.optics, plan.preview_shots(), plan.settings.coding.phase_only(),
                  run.device());
  for_each_plane(run, "preview", plan.share.size(),
                 [&](Index own) { display.add(plane_of(fields, own), plan.share.channel(own)); });
  return display.mean_over_frames(plan.settings.frames, run.ranks);
}

/// A phase-only modulator passes all light, so its lasers must set the colours' balance.
std::vector<double> channel_powers(const Run& run, const Plan& plan, const View<Complex>& fields) {
  std::vector<double> powers(plan.optics.channels());
  for (Index own = 0; own < plan.share.size(); ++own) {
    powers[plan.share.channel(own)] += mean_power(plane_of(fields, own)) / plan.optics.white() /
                                       static_cast<double>(plan.settings.frames);
  }
  powers = run.ranks.allreduce_each(powers);
  if (plan.settings.coding.phase_only() && powers.size() > 1)
    run.log.note("light the colours with powers in the ratio {:.3g}", fmt::join(powers, " : "));
  return powers;
}

void add_planes(const Run& run, const Plan& plan, const View<Complex>& planes, ArraySink& sink) {
  const auto writing = sink.guard();
  const Index rounds = ceil_div(plan.settings.frames * plan.optics.channels(), run.ranks.size());
  for (Index own = 0; own < rounds; ++own) {
    if (own < plan.share.size()) {
      sink.add(plan.share.box(own, plan.optics.hogels.plane()), as_floats(plane_of(planes, own)));
    } else {
      sink.add(Box(sink.shape().size()), as_floats(planes.part({})));
    }
  }
  sink.wait();
}

}  // namespace

void Settings::declare(Options& options) {
  optics.declare(options);
  options.heading("Modulator");
  options.add("frames", frames, "Holograms with independent phases, to be shown in quick turn")
      .within(1, 100000);
  coding.declare(options);
}

Shape Plan::shape() const {
  return {settings.frames, optics.channels(), optics.hogels.rows(), optics.hogels.columns()};
}

std::vector<Shot> Plan::preview_shots() const {
  const double depth = optics.depth_per_disparity();
  const Pupil middle{0.5 * (optics.hogels.down - 1), 0.5 * (optics.hogels.across - 1)};
  return {{-depth}, {0}, {depth}, {0, middle}};
}

ViewSamples Plan::load_views(const Run& run) const {
  const ScopedTimer timer(Activity::reading);
  ViewSamples loaded = views.load(share.channels(), run.device(), run.ranks);
  loaded.shift = static_cast<float>(settings.optics.ray_plane);
  return loaded;
}

Rays Plan::rays(const ViewSamples& loaded, Index own) const {
  const Index channel = share.channel(own);
  return *settings.optics.random_phase ? loaded.rays(channel, share.frame(own), settings.seed)
                                       : loaded.rays(channel);
}

Plan plan(const Run& run, LightField light_field, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  settings.coding.complete(run.log);
  auto [views, optics] =
      settings.optics.complete(run.log, std::move(light_field), settings.coding.phase_only());
  const bool random_phase = *settings.optics.random_phase;
  Modulator modulator = settings.coding.modulator(run.log, optics, random_phase);
  if (settings.frames > 1 && !random_phase)
    run.log.warn("without --random-phase all frames are the same.");
  const Share share(optics.channels(), settings.frames, run.ranks.size(), run.ranks.rank());
  Plan made{std::move(settings), std::move(views), std::move(optics), std::move(modulator), share};
  const Index synthesis_bytes = Synthesis::bytes(made.optics);
  plan_planes(run, made.optics.channels(), share.frames(),
              [&](const Share& planes) { return peak_bytes(made, planes, synthesis_bytes); });
  if (run.dry_run) count_views_on_host(run, made.views, share.channels());
  return made;
}

Result reconstruct(const Run& run, const Plan& plan, ArraySink& fields) {
  const Run::Scope scope(run);
  fields.require(plan.shape(), 2);
  const Shape plane = plan.optics.hogels.plane();
  Result result;
  result.fields = zeros<Complex>({plan.share.size(), plane[0], plane[1]}, run.device());
  if (!run.checkpoints->holds("holograms")) result.history = synthesise(run, plan, result.fields);
  const CheckpointSection kept = run.checkpoints->keep("holograms", [&](State& state) {
    visit_planes(state, result.fields, run.ranks);
    result.history.visit(state);
  });
  if (plan.settings.preview) result.preview = preview_of(run, plan, result.fields);
  result.powers = channel_powers(run, plan, result.fields);
  add_planes(run, plan, result.fields, fields);
  synchronize(run.device());
  return result;
}

}  // namespace ff::holo
