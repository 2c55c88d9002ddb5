#include "src/holo/plan.hpp"

#include "comm/time_account.hpp"
#include "src/holo/fit/fit.hpp"
#include "src/holo/modulator/decoder.hpp"
#include "src/holo/modulator/encoder.hpp"
#include "src/holo/planes.hpp"
#include "src/holo/synthesis.hpp"
#include "src/holo/views/survey.hpp"

namespace ff::holo {
namespace {

/// The fields stay, while the synthesis, the fit, the encoding and the preview come and go. A plan
/// that streams keeps its synthesis in their place.
Index peak_bytes(const Plan& plan, const Share& share, Index synthesis_bytes, Device device) {
  const Optics& optics = plan.optics;
  const Settings& settings = plan.settings;
  const Index pixels = element_count(optics.plane());
  const bool mapped = settings.optics.maps_disparity();
  const Index making =
      plan.views.bytes(share.channels()) +
      std::max(synthesis_bytes + (mapped ? plan.scene_depth().bytes(plan.needs_view_maps()) : 0),
               settings.coding.fits() ? fit_bytes(plan, share, device) : 0);
  const std::optional<Code> code = settings.coding.code();
  const Index showing =
      (code ? Encoder::bytes(*code, optics.plane()) + Decoder::bytes(*code, optics.plane()) : 0) +
      (settings.preview ? Display::bytes(optics, plan.preview()) : 0);
  const Index surveying = optics.mode == Mode::physical ? survey_bytes(plan.views.source()) : 0;
  return std::max(surveying, (plan.streams() ? std::min<Index>(share.size(), 2) : share.size()) *
                                     pixels * Index{sizeof(Complex)} +
                                 (mapped ? pixels * Index{sizeof(float)} : 0) +
                                 (plan.streams() ? making + showing : std::max(making, showing)));
}

void count_views_on_host(const Run& run, const ChosenViews& views, Range channels) {
  run.host->chunks += ReadPlan::bytes({views.reads(channels)}, run.ranks, true);
  run.host->add_passing(views.decoding_bytes() +
                        (run.device() == Device::cpu ? 0 : views.bytes(channels)));
}

void choose_encoding(const Log& log, Settings& settings) {
  EncodingSettings& coding = settings.coding;
  const OpticsSettings& optics = settings.optics;
  const bool smooth = optics.random_phase == false;
  if (!coding.encoding && (settings.needs_levels || coding.describes_modulator() ||
                           optics.is_focal_stack() || settings.fit.loss)) {
    const bool sharp = !optics.modulator.empty() || optics.is_focal_stack() || settings.fit.loss;
    coding.encoding =
        !sharp ? Encoding::phase : (smooth ? Encoding::double_phase : Encoding::optimized);
    log.note("the encoding is {}; --encoding chooses another", method_of(*coding.encoding).name);
  }
  coding.check();
  settings.fit.complete(coding, optics.is_focal_stack());
  if (coding.encoding != Encoding::optimized) return;
  refuse_idle({{"no-random-phase", smooth}, {"mode openholo", optics.mode == Mode::openholo}},
              "on optimized phases", "choose another --encoding");
}

void warn_of_plan(const Run& run, const Plan& plan) {
  const Log& log = run.log;
  const Settings& settings = plan.settings;
  const std::optional<Encoding> encoding = settings.coding.encoding;
  const Optics& optics = plan.optics;
  const bool smooth = plan.phases() == RayPhases::smooth;
  if (encoding == Encoding::double_phase && !smooth) {
    log.warn(
        "double phase needs a smooth field, which random phases do not give. Try --no-random-phase "
        "with --slm, or --encoding optimized.");
  }
  if (optics.mode == Mode::openholo &&
      (encoding == Encoding::double_phase || encoding == Encoding::burckhardt))
    log.note("this encoding differs from Openholo's, which takes turns for radians");
  if (settings.frames > 1 && smooth && !settings.coding.fits())
    log.warn("without --random-phase all frames are the same.");
  if (smooth && optics.method == Method::overlap_add) {
    log.note("smooth phases light only the middle views, so defocus is not the scene's");
    const double deepest =
        plan.depths.empty() ? 0 : std::max(-plan.depths.front(), plan.depths.back());
    const double most = optics.period(Axis::across) / 3;
    if (const double reached = optics.parting(Axis::across, deepest);
        reached > most && optics.hogels.across > 1) {
      log.warn(
          "smooth phases dim a scene beyond {:.2f} of the hologram's pixels per view step, and "
          "this one reaches {:.2f}. Use random phases.",
          most, reached);
    }
  }
  if (!smooth && !plan.is_optimized() && optics.method == Method::overlap_add &&
      (optics.hogels.down == 1) != (optics.hogels.across == 1))
    log.note(
        "one line of views has depth along that line only, and across it is sharp in the ray "
        "plane; --encoding optimized focuses both ways");
  if (plan.is_optimized() && settings.frames == 1 && optics.hogels.views() > 1)
    log.note("one frame cannot hold a light field, and will be speckled; --frames 8 does");
  if (const Shape border = plan.border(); std::ranges::max(border) > 0)
    log.note(
        "a border of {} pixels takes the spare light, and is bright with noise; the preview leaves "
        "it out",
        describe_shape(border));
  if (encoding == Encoding::gerchberg_saxton && settings.optics.resumes_format_1(run))
    log.note("Gerchberg-Saxton has been mended since this checkpoint, and goes on from its phases");
}

}  // namespace

void Settings::declare(Options& options) {
  optics.declare(options);
  options.heading("Modulator");
  options
      .add("frames", frames,
           "Holograms to be shown in quick turn, so that their speckle averages out")
      .within(1, 100000);
  coding.declare(options,
                 "Also write /encoded, a modulator's levels (default: where a picture is exported, "
                 "optimized with --slm and else phase)");
  fit.declare(options);
}

Shape Plan::shape() const {
  return {settings.frames, optics.channels(), optics.plane()[0], optics.plane()[1]};
}

Viewing Plan::preview() const {
  constexpr Index longest_tile = 1024;
  const auto [far, near] =
      depths.empty() ? std::ranges::minmax({0.0}) : std::ranges::minmax(depths);
  const double middle =
      settings.optics.is_focal_stack() ? depths[depths.size() / 2] : (far + near) / 2;
  const double usual = depths.size() > 1 ? 0 : optics.depth_per_disparity();
  Viewing viewing{{{far - usual}, {middle}, {near + usual}}};
  if (optics.hogels.views() > 1)
    viewing.shots.push_back(
        {middle, Pupil{0.5 * (optics.hogels.down - 1), 0.5 * (optics.hogels.across - 1)}});
  if (const std::optional<Code> code = settings.coding.code()) viewing.aperture = code->aperture;
  if (optics.method == Method::overlap_add)
    viewing.bin = std::min(ceil_div(std::ranges::max(optics.plane()), longest_tile),
                           std::ranges::min(optics.plane()));
  return viewing;
}

Shape Plan::border() const {
  return is_optimized() ? spare_border(optics) : Shape{0, 0};
}

ViewSamples Plan::load_views(const Run& run) const {
  const ScopedTimer timer(Activity::reading);
  ViewSamples loaded = views.load(share.channels(), run.device(), run.ranks);
  loaded.shift = static_cast<float>(depth.ray_plane * loaded.hogels.width /
                                    static_cast<double>(views.binned()[1]));
  return loaded;
}

Rays Plan::rays(const ViewSamples& loaded, Index own) const {
  const Index channel = share.channel(own);
  return phases() == RayPhases::smooth ? loaded.rays(channel)
                                       : loaded.rays(channel, share.frame(own), settings.seed);
}

FittedViews Plan::fitted(const Rays& stored) const {
  const Shape covered = views.binned();
  return {stored,
          views.fit(optics, Axis::down, stored.hogels.height, static_cast<double>(covered[0]),
                    depth.ray_plane),
          views.fit(optics, Axis::across, stored.hogels.width, static_cast<double>(covered[1]),
                    depth.ray_plane)};
}

RayPhases Plan::phases() const {
  if (settings.optics.random_phase == false) return RayPhases::smooth;
  const bool both_axes = std::min(optics.hogels.down, optics.hogels.across) > 1;
  return settings.optics.maps_disparity() && both_axes ? RayPhases::per_point : RayPhases::per_ray;
}

bool Plan::needs_view_maps() const {
  return settings.optics.maps_disparity() && phases() != RayPhases::per_ray && !is_optimized();
}

Plan plan(const Run& run, LightField light_field, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  choose_encoding(run.log, settings);
  Scenery scenery =
      settings.optics.complete(run, std::move(light_field), settings.coding.phase_only());
  const Index channels = scenery.optics.channels();
  Modulator modulator = settings.coding.modulator(scenery.optics.wavelengths);
  const bool streams = settings.frames > 1 && !settings.coding.fits() &&
                       !run.checkpoints->holds(making_section) &&
                       !run.checkpoints->holds(finished_section);
  const Share share(channels, settings.frames, run.ranks_to_plan(), run.ranks.rank(),
                    streams ? Share::Order::by_frame : Share::Order::by_channel);
  Plan made{std::move(scenery), std::move(settings), std::move(modulator), share};
  warn_of_plan(run, made);
  const bool tiled = made.optics.method == Method::hogels;
  const Index synthesis_bytes =
      made.is_optimized() ? 0 : (tiled ? Synthesis::bytes : OverlapSynthesis::bytes)(made.optics);
  plan_planes(
      run, channels, share.frames(),
      [&](const Share& planes) { return peak_bytes(made, planes, synthesis_bytes, run.device()); },
      share.order());
  if (run.dry_run) count_views_on_host(run, made.views, share.channels());
  return made;
}

}  // namespace ff::holo
