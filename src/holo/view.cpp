#include "src/holo/view.hpp"

#include <fmt/ranges.h>

#include "kernels/core/device.hpp"
#include "src/core/length.hpp"
#include "src/holo/optics_report.hpp"
#include "src/holo/optics_settings.hpp"
#include "src/holo/planes.hpp"

namespace ff::holo {
namespace {

std::vector<double> choose_depths(ViewSettings& settings, const Hologram& hologram) {
  const Optics& optics = hologram.optics;
  refuse_rivals(
      {{"depths", !settings.depths.empty()}, {"disparities", !settings.disparities.empty()}},
      "the planes");
  const bool has_views = optics.method == Method::hogels || optics.hogels.views() > 1;
  if (!has_views) {
    refuse_idle(
        {{"disparities", !settings.disparities.empty()}, {"pupil", !settings.pupil.empty()}},
        "where the hologram's views are not known", "give their --grid");
  }
  if (settings.disparities.empty() && optics.method == Method::overlap_add)
    default_lengths(settings.depths, settings.pupil.empty() && !hologram.depths.empty()
                                         ? hologram.depths
                                         : std::vector{0.0});
  if (!settings.depths.empty()) {
    return parse_lengths(settings.depths, "--depths", distance_range.least, distance_range.most);
  }
  if (settings.disparities.empty()) {
    settings.disparities = settings.pupil.empty()
                               ? std::vector<double>{-2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2}
                               : std::vector{0.0};
  }
  std::vector<double> depths = settings.disparities;
  for (double& depth : depths) depth *= optics.depth_per_disparity();
  return depths;
}

/// Leaves the hologram its decoding only if the levels are to be shown.
void choose_source(ViewSettings& settings, Hologram& hologram) {
  const std::string& name = hologram.stored().name();
  if (settings.modulator == true && settings.phase_only)
    throw InputError(
        "--phase-only is for the field, and --modulator shows the levels.\nDrop one of them.");
  settings.modulator = settings.modulator.value_or(hologram.decoding && !settings.phase_only);
  if (*settings.modulator ? !hologram.decoding : !hologram.field) {
    throw InputError(
        fmt::format("{} has no {}.\nDrop {}.", name,
                    *settings.modulator ? "modulator's levels" : "complex field",
                    *settings.modulator ? "--modulator" : "--no-modulator and --phase-only"));
  }
  if (*settings.modulator) return;
  // Whoever turns the modulator off wants the whole field.
  settings.phase_only = settings.phase_only.value_or(hologram.phase_only && !hologram.decoding);
  hologram.decoding.reset();
}

std::optional<Pupil> choose_pupil(ViewSettings& settings, const Optics& optics,
                                  const std::string& name) {
  if (settings.pupil.empty()) {
    refuse_idle({{"pupil-radius", settings.pupil_radius.has_value()}}, "without a pupil",
                "add --pupil ROW,COLUMN");
    return std::nullopt;
  }
  settings.pupil_radius = settings.pupil_radius.value_or(Pupil{}.radius);
  const Hogels& hogels = optics.hogels;
  if (std::min(settings.pupil[0], settings.pupil[1]) < 0 || settings.pupil[0] > hogels.down - 1 ||
      settings.pupil[1] > hogels.across - 1) {
    throw InputError(
        fmt::format("--pupil is {}, outside the views of {}.\nThey run from 0,0 to {},{}.",
                    fmt::join(settings.pupil, ","), name, hogels.down - 1, hogels.across - 1));
  }
  return Pupil{settings.pupil[0], settings.pupil[1], *settings.pupil_radius};
}

}  // namespace

void ViewSettings::declare(Options& options) {
  options.heading("Viewing");
  options
      .add("depths", depths,
           "The planes in focus, from the ray plane toward the viewer, such as -2mm,5mm "
           "(default: across the scene; for hogels, by --disparities)")
      .shown_as("LENGTH,...");
  options
      .add("disparities", disparities,
           "The same in pixels per view step (default for hogels: -2 to 2 in halves; with a pupil, "
           "0)")
      .shown_as("X,...")
      .within(-1000, 1000);
  options.add("pupil", pupil, "Look through a pupil at this view, counted from 0")
      .shown_as("ROW,COLUMN")
      .length({2});
  options.add("pupil-radius", pupil_radius, "In view steps (default: 1.5)").within(0.01, 1000);
  options.add(
      "modulator", modulator,
      "Show what the modulator's levels give, and not the field (default: where there are levels)");
  options.add("phase-only", phase_only, "Show the field, and drop its amplitude");
  options
      .add("bin", bin,
           "Average this many pixels along each side (default: a hogel's, or 1 where they overlap)")
      .within(1, 65536);
}

ViewPlan plan_view(const Run& run, Hologram hologram, ViewSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  const Optics& optics = hologram.optics;
  const std::string name = hologram.stored().name();
  const Index frames = hologram.stored().shape()[0];
  report_optics(run.log, optics);
  choose_source(settings, hologram);
  std::optional<Decoding>& decoding = hologram.decoding;
  Viewing viewing{
      {}, settings.aperture.value_or(decoding ? decoding->code.aperture : 1), settings.bin};
  if (decoding) decoding->code.aperture = viewing.aperture;
  if (settings.bin.value_or(1) > std::ranges::min(optics.plane())) {
    throw InputError(fmt::format("--bin is {}, but {} has {} pixels.\nGive less.",
                                 settings.bin.value_or(1), name, describe_shape(optics.plane())));
  }
  Texts listed;
  for (const double depth : choose_depths(settings, hologram)) {
    listed.push_back(length_text(depth));
    viewing.shots.push_back({depth, choose_pupil(settings, optics, name)});
  }
  const std::string shown =
      decoding ? fmt::format(" of the modulator's {} code", method_of(decoding->code.encoding).name)
               : (settings.phase_only == true ? " by their phase alone" : "");
  run.log.note("{} frame(s){}, in focus at {}", frames, shown, fmt::join(listed, ", "));
  if (decoding && shows_phase_alone(decoding->code.encoding) && optics.distance == 0 &&
      settings.depths == Texts{"0m"})
    run.log.warn(
        "a phase modulator is evenly bright in its own plane. Give --distance or --depths.");
  const Share share = plan_planes(run, optics.channels(), frames, [&](const Share&) {
    return Display::bytes(optics, viewing) +
           (decoding ? Decoder::bytes(decoding->code, optics.plane()) : 0);
  });
  return {std::move(settings), std::move(hologram), std::move(viewing), share};
}

Array<float> view(const Run& run, const ViewPlan& plan, ArraySink& intensities) {
  const Run::Scope scope(run);
  intensities.require(plan.shape(), 1);
  const Hologram& hologram = plan.hologram;
  const Shape plane = hologram.optics.plane();
  Display display(hologram.optics, plan.viewing, run.device());
  std::optional<Decoder> decoder;
  Array<float> levels;
  if (hologram.decoding) {
    decoder.emplace(*hologram.decoding, plane, run.device());
    levels = Array<float>(hologram.decoding->code.shape(plane), run.device());
  }
  const auto fill = [&](Index own, const View<Complex>& field) {
    if (!decoder) {
      read_into(hologram.field, plan.share.box(own, plane), field);
      if (plan.settings.phase_only == true)
        keep_phase(field, static_cast<float>(std::sqrt(mean_power(field))), field);
      return;
    }
    read_into(hologram.levels, plan.share.box(own, levels.shape()), levels);
    if (decoder->decode(levels, plan.share.channel(own), field)) return;
    throw InputError(
        fmt::format("{} has levels that this modulator does not: they reach {:g}.\nGive its "
                    "--bits, or the table with which it was made.",
                    hologram.levels->name(), std::ranges::max(download(levels))));
  };
  for_each_plane(run, "focal stack", plan.share.size(), [&](Index own) {
    display.add(plan.share.channel(own), [&](const View<Complex>& field) { fill(own, field); });
  });
  Array<float> light = display.mean_over_frames(plan.share.frames(), run.ranks);
  intensities.add_whole(light, run.ranks.rank());
  synchronize(run.device());
  return light;
}

}  // namespace ff::holo
