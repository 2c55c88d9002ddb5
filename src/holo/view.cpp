#include "src/holo/view.hpp"

#include <fmt/ranges.h>

#include "kernels/core/device.hpp"
#include "src/core/length.hpp"
#include "src/holo/planes.hpp"

namespace ff::holo {
namespace {

std::vector<double> choose_depths(ViewSettings& settings, const Optics& optics) {
  refuse_rivals(
      {{"depths", !settings.depths.empty()}, {"disparities", !settings.disparities.empty()}},
      "the planes");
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
           "(default: by --disparities)")
      .shown_as("LENGTH,...");
  options
      .add("disparities", disparities,
           "The same in pixels per view step (default: -2 to 2 in halves; with a pupil, 0)")
      .shown_as("X,...")
      .within(-1000, 1000);
  options.add("pupil", pupil, "Look through a pupil at this view, counted from 0")
      .shown_as("ROW,COLUMN")
      .length({2});
  options.add("pupil-radius", pupil_radius, "In view steps (default: 1.5)").within(0.01, 1000);
  options.add(
      "phase-only", phase_only,
      "Drop the amplitude, as a phase modulator does (default: as the hologram was encoded)");
}

Shape ViewPlan::shape() const {
  const Optics& optics = hologram.optics;
  return {std::ssize(shots), optics.channels(), optics.hogels.height, optics.hogels.width};
}

ViewPlan plan_view(const Run& run, const Hologram& hologram, ViewSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  const Optics& optics = hologram.optics;
  const Index frames = hologram.field->shape()[0];
  report_optics(run.log, optics);
  settings.phase_only = settings.phase_only.value_or(hologram.phase_only);
  Texts listed;
  std::vector<Shot> shots;
  for (const double depth : choose_depths(settings, optics)) {
    listed.push_back(length_text(depth));
    shots.push_back({depth, choose_pupil(settings, optics, hologram.field->name())});
  }
  run.log.note("{} frame(s){}, in focus at {}", frames,
               *settings.phase_only ? " by their phase alone" : "", fmt::join(listed, ", "));
  const Share share = plan_planes(run, optics.channels(), frames, [&](const Share&) {
    return element_count(optics.hogels.plane()) * Index{sizeof(Complex)} +
           Display::bytes(optics, shots);
  });
  return {std::move(settings), hologram, std::move(shots), share};
}

Array<float> view(const Run& run, const ViewPlan& plan, ArraySink& intensities) {
  const Run::Scope scope(run);
  intensities.require(plan.shape(), 1);
  const Shape plane = plan.hologram.optics.hogels.plane();
  Display display(plan.hologram.optics, plan.shots, *plan.settings.phase_only, run.device());
  const Array<Complex> field(plane, run.device());
  for_each_plane(run, "focal stack", plan.share.size(), [&](Index own) {
    read_into(plan.hologram.field, plan.share.box(own, plane), field);
    display.add(field, plan.share.channel(own));
  });
  Array<float> light = display.mean_over_frames(plan.share.frames(), run.ranks);
  intensities.add_whole(light, run.ranks.rank());
  synchronize(run.device());
  return light;
}

}  // namespace ff::holo
